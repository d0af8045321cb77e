"""Works out from the references what a lost or damaged manifest said."""

from rehue_server.retrieval.vocabulary import default_vocabulary
from rehue_server.store import Store
from rehue_server.store.contract import all_records
from rehue_server.store.index.manifest import Build, DamagedManifestError, fresh_name
from rehue_server.store.store import VOCABULARY


def manifest_is_sound(store: Store) -> bool:
    """Tell whether the manifest can be read, and leads to the references' entries."""
    try:
        before = store.manifests.read().current
        builds, references = store.references.builds(), store.references.count()
        after = store.manifests.read().current
    except DamagedManifestError:
        return False
    if not references or (before and before.name) != (after and after.name):  # or a retraining has just ended
        return True
    return after is not None and (after.name in builds or not builds)


def surviving_build(store: Store) -> Build:
    """Return a build of all the references, without writing to the store.

    If it is unclear which entries go with which vocabulary, the build is a new one, which `retrain` has to fill.
    """
    builds, fingerprints = store.references.builds(), store.documents.keys(VOCABULARY)
    vocabulary = store.stored_vocabulary(fingerprints[0]) if len(builds) == len(fingerprints) == 1 else None
    name = builds.pop() if vocabulary else fresh_name()
    vocabulary = vocabulary or default_vocabulary()
    ids = tuple(record.id for record in all_records(store.references))
    return Build(name=name, vocabulary=vocabulary.fingerprint, kind=vocabulary.codec.kind, tail=ids)
