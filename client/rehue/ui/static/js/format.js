// Numbers and names, as the page writes them.

const digits = (value, count) => value.toLocaleString("en-US", { maximumSignificantDigits: count });

export const number = (value) => value.toLocaleString("en-US");
export const count = (value, noun) => `${number(value)} ${noun}${value === 1 ? "" : "s"}`;
export const ratio = (value) => `${digits(value, 2)}×`;
export const percent = (share) => `${Math.round(100 * share)}%`;
export const signed = (value) =>
  Math.abs(value) < 0.005 ? "0" : `${value < 0 ? "−" : "+"}${Math.abs(value).toFixed(2)}`;
export const label = (name) => name[0].toUpperCase() + name.slice(1).replaceAll(/[-_]/g, " ");
export const sentences = (...parts) => parts.filter(Boolean).join(" ");

export function bytes(size) {
  if (size < 10_000) return `${number(size)} B`; // Exact, so that the meter's parts can be seen to add up.
  return size < 999_500 ? `${digits(size / 1e3, 3)} kB` : `${digits(size / 1e6, 3)} MB`;
}

export function duration(seconds) {
  if (seconds < 0.995) return `${digits(seconds * 1000, 2)} ms`;
  return seconds < 99.5 ? `${digits(seconds, 2)} s` : `${digits(seconds / 60, 2)} min`;
}
