"""The routes under /api: `scripts` is for anyone, and the others are the page's own."""
