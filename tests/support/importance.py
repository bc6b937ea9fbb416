"""Scenes for the importance tests, and the paper's rule as NLTK computes it."""

import shutil

import numpy as np
from hypothesis import strategies as st

from vcray.datasets.abstract_scenes import AbstractScenes
from vcray.importance.clip_art.objects import KINDS, VOCABULARY
from vcray.importance.clip_art.pieces import PIECES
from vcray.importance.clip_art.scenes import ClipArt, Placed, place
from vcray.importance.occurrence import Mentions
from vcray.importance.similarity import senses_of

placed = st.builds(
    Placed,
    piece=st.integers(0, len(PIECES) - 1),
    x=st.integers(-50, 550),
    y=st.integers(-50, 450),
    depth=st.integers(0, 2),
    flip=st.integers(0, 1),
)
layouts = st.lists(st.lists(placed, max_size=6), min_size=1, max_size=4)


def scenes_of(*layouts):
    """Each layout is a list of `Placed`, of (png, x, y, depth, flip), or of a png alone."""

    def complete(thing):
        if isinstance(thing, Placed):
            return thing
        return place(thing, 0, 0, 0, 0) if isinstance(thing, str) else place(*thing)

    objects = [complete(thing) for layout in layouts for thing in layout]
    return ClipArt.of(list(range(len(layouts))), list(map(len, layouts)), objects)


def write_scenes(folder, source, count=None, copies=1):
    """The first scenes of a real data set, so many times over, each time as new classes."""
    data = AbstractScenes(source)
    scenes = data.scenes.take(np.arange(count or len(data.scenes.sizes)))
    count, lines, sentences = len(scenes.sizes), [], []
    for copy in range(copies):
        for number, start in enumerate(scenes.starts):
            lines.append(f"{scenes.classes[number] + copy * count}\t{scenes.sizes[number]}")
            for n in range(start, start + scenes.sizes[number]):
                where = f"{scenes.x[n]:g}\t{scenes.y[n]:g}\t{scenes.depth[n]}\t{scenes.flip[n]}"
                lines.append("\t".join([*map(str, PIECES[scenes.piece[n]][:3]), where]))
        described = zip(*data.sentences, strict=True)
        sentences += [f"{n + copy * count}\t0\t{text}" for n, text in described if n < count]
    (folder / "SimpleSentences").mkdir(parents=True)
    (folder / "Scenes_some.txt").write_text("\n".join([str(count * copies), *lines, ""]))
    (folder / "SimpleSentences/all.txt").write_text("\n".join([*sentences, ""]))
    shutil.copyfile(source / "abstract48S.json", folder / "abstract48S.json")
    return folder


def mentions(sentences, rule, vocabulary=VOCABULARY):
    """One row a kind of object, and one column a sentence."""
    kinds, numbers = np.indices((len(vocabulary.kinds), len(sentences)))
    values = Mentions(sentences, vocabulary).of(kinds.ravel(), numbers.ravel(), rule)
    return values.reshape(kinds.shape)


def mention_by_nltk(kind, sentence):
    """One call of `wup_similarity` for each sense of the object and of each of the words."""
    from nltk.corpus import wordnet

    best, senses = 0.0, [wordnet.synset(sense) for sense in KINDS[kind].senses]
    for term in VOCABULARY.terms_of(sentence):
        meaning = VOCABULARY.lexicon.get(term)
        if meaning and (
            kind in meaning.names or (kind in VOCABULARY.people and kind in meaning.covers)
        ):
            return 1.0
        others = senses_of(term, VOCABULARY)
        best = max([best, *(a.wup_similarity(b) for a in senses for b in others)])
    return best
