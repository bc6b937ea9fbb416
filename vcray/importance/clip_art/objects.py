"""The 58 objects of Abstract Scenes, and what people call them. The names are model-labelled."""

from vcray.importance.vocabulary import Vocabulary, category

_CHILD = "kid, child, children"
_HAT = "hat, cap"
_MEAL = "food, lunch, dinner, snack"
_BALL = "ball, toy"

# Each row: name, senses, other names, near hypernyms. The order is that of the clip art's indices.
# fmt: off
KINDS = [
    *category(
        "sky", "",
        ("helicopter", "helicopter.n.01", "chopper, copter", "aircraft"),
        ("hot-air balloon", "hot-air_balloon.n.01",
         "air balloon, hotair balloon, hot air ballon, hot air baloon, hot balloon",
         "balloon, ballon, baloon"),
        ("cloud", "cloud.n.02", "", "cloud, cloudy"),
        ("sun", "sun.n.01", "sunshine, sunny", ""),
        ("lightning cloud", "cumulonimbus.n.01, lightning.n.01",
         "lightning, lightening, lighting, lightning bolt, thunder, thundering, thundercloud, "
         "thunder cloud", "cloud, cloudy, storm, stormy, storm cloud, thunderstorm"),
        ("rain cloud", "nimbus.n.01, rain.n.01",
         "raincloud, rain, raining, rained, rainy, raindrop",
         "cloud, cloudy, storm, stormy, storm cloud, thunderstorm"),
        ("rocket", "rocket.n.01", "rocket ship, rocketship, spaceship, space ship", ""),
        ("airplane", "airplane.n.01", "plane, aeroplane, air plane, jet", "aircraft"),
    ),
    *category(
        "large", "",
        ("bee spring rider", "bee.n.01, plaything.n.01",
         "bee, bumblebee, bumble bee, bee toy, toy bee, bee ride, spring rider", "toy"),
        ("slide", "slide.n.04", "slider, sliding board", ""),
        ("sandbox", "sandbox.n.02", "sand box, sandpit, sand pit, sand", ""),
        ("grill", "grill.n.02, barbecue.n.03", "barbecue, barbeque, bbq", ""),
        ("swing", "swing.n.02", "swing set, swingset", ""),
        ("tent", "tent.n.01", "", ""),
        ("table", "table.n.02", "picnic table, bench", ""),
        ("pine tree", "pine.n.01", "pine, fir, fir tree, evergreen", "tree"),
        ("oak tree", "oak.n.02", "oak", "tree"),
        ("apple tree", "apple_tree.n.01", "appletree, apple, fruit tree, cherry tree", "tree"),
    ),
    *category("Mike", _CHILD, ("Mike", "", "boy", "")),
    *category("Jenny", _CHILD, ("Jenny", "", "girl", "")),
    *category(
        "animal", "animal",
        ("bear", "bear.n.01", "grizzly", ""),
        ("cat", "cat.n.01", "kitty, kitten", "pet"),
        ("dog", "dog.n.01", "puppy, doggy", "pet"),
        ("duck", "duck.n.01", "goose, duckling", "bird"),
        ("owl", "owl.n.01", "", "bird"),
        ("snake", "snake.n.01", "serpent", ""),
    ),
    *category(
        "clothing", "",
        ("baseball cap", "baseball_cap.n.01", "baseball hat, ball cap, star hat, star cap", _HAT),
        ("crown", "crown.n.04", "tiara", "hat"),
        ("chef's hat", "toque.n.01", "chefs hat, chef cap, cook hat, cooking hat", _HAT),
        ("pirate hat", "cocked_hat.n.01", "pirates hat, pirate cap", _HAT),
        ("winter cap", "ski_cap.n.01",
         "winter hat, wool hat, wool cap, ski hat, ski cap, snow hat, knit hat, knit cap, "
         "stocking cap", f"{_HAT}, beanie"),
        ("propeller beanie", "beanie.n.01",
         "propeller hat, propeller cap, helicopter hat, rainbow hat", f"{_HAT}, beanie"),
        ("wizard hat", "hat.n.01", "witch hat, witches hat, witch cap, wizards hat", _HAT),
        ("viking hat", "helmet.n.01", "viking helmet, vikings hat, viking cap, helmet, helm", _HAT),
        # Of the two pairs, this is the one with purple lenses.
        ("glasses", "spectacles.n.01",
         "eyeglasses, spectacles, purple sunglasses, purple sun glasses, purple shades",
         "glasses"),
        ("sunglasses", "sunglasses.n.01", "sun glasses, shades", "glasses"),
    ),
    *category(
        "food", "",
        ("pie", "pie.n.01", "dessert", _MEAL),
        ("pizza", "pizza.n.01", "pizza pie", _MEAL),
        ("hot dog", "hotdog.n.02", "hotdog, frankfurter", _MEAL),
        ("ketchup", "catsup.n.01", "catsup, ketchup bottle", "food, bottle, condiment"),
        ("mustard", "mustard.n.02", "mustard bottle", "food, bottle, condiment"),
        ("hamburger", "hamburger.n.01", "burger, cheeseburger", f"{_MEAL}, sandwich"),
        ("soda", "pop.n.02", "pop, cola, coke, drink, cup, lemonade", ""),
    ),
    *category(
        "toy", "",
        ("baseball", "baseball.n.02", "base ball, softball", _BALL),
        ("pail", "bucket.n.01", "bucket, sand pail, sand bucket", "toy"),
        ("beach ball", "beach_ball.n.01", "beachball", _BALL),
        ("basketball", "basketball.n.02", "basket ball", _BALL),
        ("soccer ball", "soccer_ball.n.01", "soccerball, soccer", _BALL),
        ("tennis ball", "tennis_ball.n.01", "", _BALL),
        ("football", "football.n.02", "foot ball", _BALL),
        ("frisbee", "frisbee.n.01", "disc, disk", "toy"),
        ("bat", "baseball_bat.n.01", "baseball bat", "toy"),
        ("balloons", "balloon.n.02", "ballons, baloons", "balloon, ballon, baloon"),
        ("glove", "baseball_glove.n.01", "baseball glove, mitt, baseball mitt", ""),
        ("shovel", "shovel.n.01", "spade, scoop, sand shovel", "toy"),
        ("racket", "tennis_racket.n.01", "racquet, tennis racket, tennis racquet", ""),
        ("kite", "kite.n.03", "", "toy"),
        ("fire", "campfire.n.01", "campfire, camp fire, bonfire, flame", ""),
    ),
]
# fmt: on

VOCABULARY = Vocabulary(KINDS, people=("Mike", "Jenny"))
CATEGORIES = VOCABULARY.categories
