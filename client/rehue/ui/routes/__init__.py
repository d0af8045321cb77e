"""The routes under /api: `apps` is for anyone, and the others are the page's own."""
