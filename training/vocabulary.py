"""Train the shipped codec and vocabulary: python -m training.vocabulary FOLDER"""

import argparse
from pathlib import Path

import numpy as np

from rehue_server.retrieval.clustering import train_vocabulary
from rehue_server.retrieval.vocabulary import SHIPPED_VOCABULARY
from rehue_shared.choices import FeatureKind
from rehue_shared.codec.descriptors import SHIPPED_CODEC
from rehue_shared.images import open_image


def main() -> None:
    """Train the codec and the vocabulary that ship with rehue, and write them into the source tree."""
    parser = argparse.ArgumentParser(description=main.__doc__)
    parser.add_argument("folder", type=Path, help="images like the references to come; about 10,000")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    paths = sorted(options.folder.iterdir())
    images = (open_image(paths[index]) for index in np.random.default_rng(options.seed).permutation(len(paths)))
    vocabulary = train_vocabulary(images, kind=FeatureKind.SIFT, references=len(paths), seed=options.seed)
    SHIPPED_CODEC.write_bytes(vocabulary.codec.to_bytes())
    SHIPPED_VOCABULARY.write_bytes(vocabulary.to_bytes())
    print(f"Wrote codec {vocabulary.codec.fingerprint} and a tree of {vocabulary.words:,} words.")


if __name__ == "__main__":
    main()
