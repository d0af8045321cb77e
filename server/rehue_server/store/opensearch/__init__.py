"""The store for many servers: everything in an OpenSearch cluster, and nothing on the server's own disk."""

from rehue_server.store.contract import OpenSearchOptions
from rehue_server.store.opensearch.cluster import Cluster
from rehue_server.store.opensearch.documents import ClusterDocuments
from rehue_server.store.opensearch.indices import prepare_indices
from rehue_server.store.opensearch.references import ClusterReferences
from rehue_server.store.opensearch.segments import SegmentBlocks
from rehue_server.store.store import Store


def open_cluster(options: OpenSearchOptions) -> Store:
    """Open the library under the options' prefix, making its indices if it is new."""
    cluster = Cluster(options)
    try:
        prepare_indices(cluster, shards=options.shards)
    except BaseException:
        cluster.close()
        raise
    documents = ClusterDocuments(cluster)
    segments = SegmentBlocks(cluster, documents, cache_bytes=options.cache_mb * 2**20)
    return Store(documents, ClusterReferences(cluster, documents), segments, release=cluster.close)
