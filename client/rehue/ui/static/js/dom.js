// Building the page's elements. A string only ever becomes a text node or an attribute, never markup.

const SVG = "http://www.w3.org/2000/svg";

export const byId = (id) => document.getElementById(id);

/** An HTML element. Attributes that start with "on" are listeners, and falsy children are left out. */
export function element(tag, attributes = {}, ...children) {
  return fill(document.createElement(tag), attributes, children);
}

export function shape(tag, attributes = {}, ...children) {
  return fill(document.createElementNS(SVG, tag), attributes, children);
}

function icon(name) {
  return shape("svg", { "aria-hidden": "true" }, shape("use", { href: `#icon-${name}` }));
}

/** A button that shows only an icon. */
export function iconButton(name, label, onclick) {
  return element("button", { type: "button", class: "quiet", "aria-label": label, onclick }, icon(name));
}

/** A term and its value, for a description list. */
export function entry(term, value) {
  return element("div", {}, element("dt", {}, term), element("dd", {}, value));
}

/** Show a blob in an image, and free the one that it showed before. */
export async function showBlob(image, blob) {
  URL.revokeObjectURL(image.src);
  image.src = URL.createObjectURL(blob);
  await image.decode().catch(() => {}); // It fails when a newer blob has taken this one's place.
}

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else node.setAttribute(name, value);
  }
  node.append(...children.filter(Boolean));
  return node;
}
