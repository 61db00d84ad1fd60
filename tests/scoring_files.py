"""Three images' captions, and the means to save them and score the files."""

import json

import capstudy

TRUTH = {
    "1": ["A wren sings on a mossy branch.", "A small brown bird on a tree."],
    "2": ["Two boats lie in a quiet harbour.", "The fisherman's boats are tied to a pier."],
    "3": ["A child flies a red kite.", 'A kite with "hello" on it, above a beach.'],
}
SAID = {"1": "a brown bird on a branch", "2": "two boats at a pier", "3": "a kite above a child"}
PAIRS = [(image, caption) for image, captions in TRUTH.items() for caption in captions]
OPTIONS = {"metrics": ["bleu", "cider_d"], "resamples": 0}


def save(path, contents):
    if not isinstance(contents, str | bytes):
        contents = json.dumps(contents)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(contents.encode() if isinstance(contents, str) else contents)
    return path


def json_lines(records):
    return "".join(json.dumps(record) + "\n" for record in records)


def compared(results, references, **options):
    return capstudy.compare({"mine": results}, references, **OPTIONS, **options)


def scores(results=SAID, references=TRUTH, **options):
    """With no arguments, the right scores: those of the dictionaries, which no reader touches."""
    return compared(results, references, **options).systems["mine"].scores
