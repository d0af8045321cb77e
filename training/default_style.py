"""Train the shipped style of the paper's methods: python -m training.default_style FOLDER"""

import argparse
from pathlib import Path

from rehue_server.enhance.paper.ranking_svm import train_ranker
from rehue_server.enhance.style import DEFAULT_FILE, pack_style
from rehue_shared.images import IMAGE_SUFFIXES, open_image
from rehue_shared.signature.core import CORE_SIDE
from rehue_shared.signature.paper import PaperSignature, measure_paper


def read_signature(path: Path) -> PaperSignature:
    """Return a photo's signature as a server receives it, rounded to bytes."""
    return PaperSignature.from_bytes(measure_paper(open_image(path).preview(CORE_SIDE)).to_bytes())


def main() -> None:
    """Train on a folder of good photos, and write the style's file."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="good photos")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--output", type=Path, default=DEFAULT_FILE)
    options = parser.parse_args()
    paths = [path for path in sorted(options.folder.iterdir()) if path.suffix.lower() in IMAGE_SUFFIXES]
    good = [signature for signature in map(read_signature, paths) if not signature.is_gray]
    options.output.write_bytes(pack_style(paper=train_ranker(good, seed=options.seed).to_arrays()))
    print(f"Wrote {options.output} from {len(good)} color photos of {len(paths)}.")


if __name__ == "__main__":
    main()
