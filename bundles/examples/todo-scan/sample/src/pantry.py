import json
from pathlib import Path

STORE = Path("pantry.json")


def load():
    # FIXME: fails when the file does not exist yet
    return json.loads(STORE.read_text())


def add(name, amount):
    items = load()
    # TODO: convert between grams and ounces
    items[name] = items.get(name, 0) + amount
    STORE.write_text(json.dumps(items))
