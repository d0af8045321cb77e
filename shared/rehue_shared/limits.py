"""The largest inputs that rehue takes. Both ends check them, and docs/operating/server.md lists them."""

MAX_PHOTO_PIXELS = 250_000_000  # past the largest phone sensors, at 200 MP
MAX_PHOTO_BYTES = 2 * 2**30  # an uncompressed 16-bit TIFF with alpha at that size
MAX_REFERENCE_PIXELS = 64_000_000  # bounds what one upload can make a server decode
MAX_REFERENCE_BYTES = 32 * 2**20
MAX_QUERY_BYTES = 64 * 2**10  # a match or enhance request
MAX_BATCH_BYTES = 2**20  # one batch of signatures for a style
MAX_FEATURES = 1024  # in one match request
MAX_OBJECTS = 64  # in one photo
MAX_VARIANTS = 8
MIN_QUALITY, MAX_QUALITY = 1, 100  # of a lossy output
MAX_NAME_BYTES = 400  # of UTF-8, for references, styles and tokens
MAX_STYLES = 20  # for each token
MAX_STYLE_PHOTOS = 30_000  # good and low-quality together
MIN_STYLE_PHOTOS = 10  # good ones, in color
MAX_STYLE_BATCHES = 1000  # in one training
MAX_PENDING_TRAININGS = 4  # for each token: being uploaded, queued or running
MAX_PAGE = 1000  # references in one page of a listing
