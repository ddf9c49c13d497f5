"""What a library holds, as lines of text."""

from collections import Counter
from collections.abc import Iterable, Iterator

from ocelot.simulation.following.assets.library import Asset, names_of_people, plural
from ocelot.simulation.following.language.phrasebook import built_in
from ocelot_data.episode.features import SPLITS


def holdings(assets: Iterable[Asset]) -> Iterator[str]:
    assets = list(assets)
    counts: Counter[tuple[str, str]] = Counter((a.kind, "all" if a.shared else a.split) for a in assets)
    for kind in sorted({asset.kind for asset in assets}):
        shared = [f"{counts[kind, 'all']} in every split"] if counts[kind, "all"] else []
        own = [f"{counts[kind, split]} {split}" for split in SPLITS if counts[kind, split] or not shared]
        yield f"{plural(kind)}: " + ", ".join(shared + own)
    named = [asset for asset in assets if asset.name]
    photos: Counter[tuple[str, str]] = Counter((asset.person, asset.split) for asset in named)
    for person, name in names_of_people(named).items():
        held = ", ".join(f"{photos[person, split]} {split}" for split in SPLITS if photos[person, split])
        unscored = "" if photos[person, "test"] else "; add another photo to have it scored"
        yield f'"{built_in().commands("named", name)[0]}": {held}{unscored}'
    claims = Counter(claim for asset in assets if asset.kind == "face" for claim in asset.attributes.items())
    for key in sorted({key for key, _ in claims}):
        yes, no = claims[key, True], claims[key, False]
        unused = "" if yes and no else "; not used until it is known both ways"
        yield f'"{built_in().commands("attribute", key)[0]}": true of {yes}, false of {no}{unused}'
