// Failed calls, in the words of someone who sees only this page.

// The process words these for programs and for the command line.
const WORDING = {
  offline: "rehue did not answer. Check the connection, and that rehue is still running.",
  "unreadable-file": "This browser cannot read the file. It may have been moved, or be stored only in the cloud.",
  "too-slow": "The connection is too slow for this file. Try again on a better one.",
  unreachable: "rehue cannot reach its server. Try again in a moment.",
  unauthorized: "This page has lost its access. Open the link that rehue showed when it started.",
  forbidden: "Only the library’s admin may do this.",
  "not-found": "It is no longer there. Someone may have removed it.",
  "missing-extra": "A part of rehue is not installed on the computer that runs it.",
};

// After one of these, every other file would fail in the same way.
const LASTING = ["offline", "unreachable", "unavailable", "unauthorized", "forbidden", "storage", "batch-gone"];

/** `kind` is the slug of the process's error, such as "name-taken". */
export class Problem extends Error {
  constructor(kind, detail) {
    super(WORDING[kind] ?? detail ?? "rehue failed unexpectedly. Try again.");
    this.kind = kind;
    this.lasting = LASTING.includes(kind);
  }

  /** Read RFC 9457 problem details. */
  static from({ type, detail }) {
    return new Problem(type.split(":").pop(), detail);
  }
}
