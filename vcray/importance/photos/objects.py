"""COCO's 80 categories, and what people call them. The names and senses are model-labelled.

In the paper's words, each of the 80 is an instance, and COCO's supercategories are categories.
"""

from vcray.importance.vocabulary import Vocabulary, category

_PEOPLE = """people, man, men, woman, women, boy, girl, child, children, kid, baby, toddler, infant,
guy, lady, gentleman, gentlemen, male, female, adult, teen, teenager, youth, youngster, human,
individual, someone, somebody, folk, he, she, couple, crowd, family, friend, team, audience, mother,
mom, father, dad, parent, son, daughter, brother, sister, grandmother, grandma, grandfather, bride,
groom, player, baseball player, athlete, batter, hitter, pitcher, catcher, umpire, referee, goalie,
skier, snowboarder, snow boarder, skateboarder, skate boarder, skater, boarder, surfer, swimmer,
rider, cyclist, bicyclist, biker, motorcyclist, jockey, racer, hiker, cowboy, driver, pilot,
passenger, commuter, traveler, pedestrian, tourist, spectator, onlooker, shopper, customer, patron,
student, teacher, worker, employee, chef, cook, baker, waiter, waitress, vendor, farmer, doctor,
nurse, soldier, officer, police officer, policeman, policemen, cop, fireman, firemen, firefighter,
businessman, businessmen, fisherman, photographer, trainer"""
_UNRELATED = """bus stop, bus station, bus terminal, train station, train track, train platform,
train yard, bike lane, bike rack, bike path, boat dock, toilet paper, toilet brush, pizza box,
pizza cutter, dog park, bird feeder, bird house, bird bath, mouse pad, tv stand, book shelf,
book shelves, book case, bed room, orange juice, ski slope, ski lift, ski resort, ski pole,
ski hill, ski trail, ski jacket, ski suit, skateboard park, skateboard ramp, skate park, ball park,
ball game, ball field, baseball game, baseball field, baseball diamond, baseball team,
baseball uniform, baseball cap, baseball hat, baseball stadium, playing baseball, play baseball,
game of baseball, playing football, football game, football field, cutting board, counter top,
computer desk, computer room, coffee maker, coffee shop, family room, couple of, glass door,
glass window, glass case, remote area, street light"""

_VEHICLE = "vehicle"
_TRAFFIC = "vehicle, traffic"
_HERD = "livestock, herd"
_UTENSIL = "utensil, silverware, cutlery"
_MEAL = "meal, lunch, dinner, snack"
_FRUIT = "fruit, produce"
_VEGETABLE = "vegetable, veggie, produce"
_SWEET = "dessert, desert, pastry"

# Each row: name, senses, other names, near hypernyms. The order is COCO's. What is done with a
# thing and called after it, such as skiing, stands among the hypernyms.
# fmt: off
_KINDS = [
    *category("person", "", ("person", "person.n.01", _PEOPLE, "")),
    *category(
        "vehicle", "",
        ("bicycle", "bicycle.n.01", "mountain bike", "bike, biking, cycling, cyclist, bicyclist"),
        ("car", "car.n.01", "automobile, sedan, taxi, cab, suv, jeep, minivan, limousine",
         f"{_TRAFFIC}, van"),
        ("motorcycle", "motorcycle.n.01",
         "motorbike, motor bike, motor cycle, dirt bike, scooter, moped",
         f"{_VEHICLE}, bike, motorcyclist"),
        ("airplane", "airplane.n.01",
         "plane, aeroplane, air plane, jet, jetliner, airliner, aircraft, biplane, seaplane, "
         "passenger plane, passenger jet, passenger airplane", ""),
        ("bus", "bus.n.01", "buses, busses, double decker, passenger bus, minibus",
         f"{_TRAFFIC}, trolley"),
        ("train", "train.n.01",
         "locomotive, tram, streetcar, monorail, train car, rail car, subway car, box car, boxcar, "
         "caboose, steam engine, passenger train, commuter train", "trolley, subway"),
        ("truck", "truck.n.01", "pickup, lorry, firetruck, fire engine, food truck, semi",
         f"{_TRAFFIC}, van, trailer"),
        ("boat", "boat.n.01",
         "ship, sailboat, motorboat, speedboat, rowboat, tugboat, yacht, canoe, kayak, ferry, "
         "barge, raft, gondola, vessel", ""),
    ),
    *category(
        "outdoor", "",
        ("traffic light", "traffic_light.n.01",
         "traffic signal, stop light, stoplight, red light, green light, signal light",
         "light, signal, street light, streetlight"),
        ("fire hydrant", "fireplug.n.01", "hydrant, firehydrant, fire plug", ""),
        ("stop sign", "street_sign.n.01", "stopsign", "sign"),
        ("parking meter", "parking_meter.n.01", "meter", ""),
        ("bench", "bench.n.01", "", "seat"),
    ),
    *category(
        "animal", "animal",
        ("bird", "bird.n.01",
         "baby bird, duck, goose, geese, swan, gull, seagull, pigeon, dove, parrot, parakeet, owl, "
         "eagle, hawk, crow, sparrow, finch, hummingbird, woodpecker, pelican, heron, egret, "
         "stork, flamingo, ostrich, peacock, penguin, rooster, hen", "chicken, turkey, crane"),
        ("cat", "cat.n.01", "kitten, kitty, feline, tabby", "pet"),
        ("dog", "dog.n.01",
         "puppy, pup, doggy, canine, pug, poodle, terrier, bulldog, retriever, labrador, beagle, "
         "chihuahua, collie, husky, dachshund, german shepherd", "pet"),
        ("horse", "horse.n.01", "pony, foal, colt, stallion, mare, horseback, baby horse", ""),
        ("sheep", "sheep.n.01", "lamb, ram, ewe, baby sheep, baby lamb", f"{_HERD}, goat"),
        ("cow", "cow.n.01", "cattle, bull, calf, calves, ox, oxen, steer, baby cow", _HERD),
        ("elephant", "elephant.n.01", "baby elephant, adult elephant, mother elephant", ""),
        ("bear", "bear.n.01", "grizzly, panda, cub, baby bear", ""),
        ("zebra", "zebra.n.01", "baby zebra, adult zebra, mother zebra", ""),
        ("giraffe", "giraffe.n.01", "baby giraffe, adult giraffe, mother giraffe", ""),
    ),
    *category(
        "accessory", "",
        ("backpack", "backpack.n.01", "back pack, rucksack, knapsack, book bag", "bag, luggage"),
        ("umbrella", "umbrella.n.01", "parasol", ""),
        ("handbag", "bag.n.04", "hand bag, purse, tote", "bag"),
        ("tie", "necktie.n.01", "necktie, bowtie", ""),
        ("suitcase", "bag.n.06", "suit case, briefcase", "bag, luggage, baggage"),
    ),
    *category(
        "sports", "",
        ("frisbee", "frisbee.n.01", "frisbe, frisby, disc, disk", ""),
        ("skis", "ski.n.01", "ski", "skiing, skier"),
        ("snowboard", "snowboard.n.01", "snow board",
         "board, snowboarding, snow boarding, snowboarder, snow boarder"),
        ("sports ball", "ball.n.01", "ball, baseball, softball, football, basketball, volleyball",
         ""),
        ("kite", "kite.n.03", "", "parasail, parachute"),
        ("baseball bat", "baseball_bat.n.01", "bat", ""),
        ("baseball glove", "baseball_glove.n.01", "glove, mitt, baseball mitt", ""),
        ("skateboard", "skateboard.n.01", "skate board, longboard",
         "board, skateboarding, skate boarding, skateboarder, skate boarder"),
        ("surfboard", "surfboard.n.01", "surf board, boogie board, paddle board",
         "board, surfing, surfs, surfer"),
        ("tennis racket", "tennis_racket.n.01", "racket, racquet", ""),
    ),
    *category(
        "kitchen", "",
        ("bottle", "bottle.n.01", "", "jar, drink, beverage, beer, soda"),
        ("wine glass", "wineglass.n.01", "wine glasses, wineglass, wineglasses, goblet",
         "glass, glasses, wine, drink, beverage"),
        ("cup", "cup.n.01", "mug, teacup", "glass, glasses, drink, beverage, coffee"),
        ("fork", "fork.n.01", "", _UTENSIL),
        ("knife", "knife.n.01", "knives", _UTENSIL),
        ("spoon", "spoon.n.01", "", _UTENSIL),
        ("bowl", "bowl.n.03", "", "dish, container"),
    ),
    *category(
        "food", "food",
        ("banana", "banana.n.02", "plantain", _FRUIT),
        ("apple", "apple.n.01", "", _FRUIT),
        ("sandwich", "sandwich.n.01", "sandwhich, burger, hamburger, cheeseburger, sub, panini",
         _MEAL),
        ("orange", "orange.n.01", "tangerine, clementine", f"{_FRUIT}, citrus"),
        ("broccoli", "broccoli.n.02", "brocolli, broccolli, brocoli", _VEGETABLE),
        ("carrot", "carrot.n.03", "baby carrot", _VEGETABLE),
        ("hot dog", "hotdog.n.02", "hotdog, chili dog, corn dog, frankfurter",
         f"{_MEAL}, sausage"),
        ("pizza", "pizza.n.01", "", f"{_MEAL}, pie"),
        ("donut", "doughnut.n.02", "doughnut", _SWEET),
        ("cake", "cake.n.03", "cupcake, cup cake, cheesecake", f"{_SWEET}, pie"),
    ),
    *category(
        "furniture", "",
        ("chair", "chair.n.01", "armchair, highchair, recliner, stool", "furniture, seat"),
        ("couch", "sofa.n.01", "sofa, loveseat, love seat, futon", "furniture"),
        ("potted plant", "pot_plant.n.01", "pottedplant, plant, houseplant, planter, flower pot",
         "flower"),
        ("bed", "bed.n.01", "mattress", "furniture"),
        ("dining table", "dining_table.n.01", "diningtable, table, tabletop, dinner table",
         "furniture, desk"),
        ("toilet", "toilet.n.02", "toilet bowl, toilet seat, commode, urinal", ""),
    ),
    *category(
        "electronic", "electronics",
        ("tv", "television_receiver.n.01", "television, t v, tvmonitor, monitor",
         "screen, computer"),
        ("laptop", "laptop.n.01", "lap top, laptop computer, macbook", "computer, notebook"),
        ("mouse", "mouse.n.04", "mice, computer mouse", ""),
        ("remote", "remote_control.n.01", "remote control, controller, wiimote", ""),
        ("keyboard", "keyboard.n.01", "key board, computer keyboard", ""),
        ("cell phone", "cellular_telephone.n.01",
         "cellphone, phone, smartphone, iphone, telephone", "device"),
    ),
    *category(
        "appliance", "",
        ("microwave", "microwave.n.02", "microwave oven", "appliance"),
        ("oven", "oven.n.01", "stove, stovetop", "appliance, range"),
        ("toaster", "toaster.n.02", "", "appliance"),
        ("sink", "sink.n.01", "basin, washbasin", ""),
        ("refrigerator", "refrigerator.n.01", "fridge, refridgerator, freezer", "appliance"),
    ),
    *category(
        "indoor", "",
        ("book", "book.n.02", "novel, textbook", "magazine, notebook"),
        ("clock", "clock.n.01", "clocktower", ""),
        ("vase", "vase.n.01", "", "jar, pot, pottery"),
        ("scissors", "scissors.n.01", "scissor, shears", ""),
        ("teddy bear", "teddy.n.01", "teddy, teddybear, stuffed bear, stuffed animal, stuffed toy",
         "bear, toy, doll"),
        ("hair drier", "hand_blower.n.01",
         "hair dryer, hairdryer, blow dryer, blow drier, dryer", ""),
        ("toothbrush", "toothbrush.n.01", "tooth brush", "brush"),
    ),
]
# fmt: on

VOCABULARY = Vocabulary(_KINDS, people=("person",), unrelated=_UNRELATED)
