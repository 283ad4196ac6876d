// Quantities and numbers in words. Messages and column headings come in words from the server.
import { about } from "./api.js";

export const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1);
export const BASES = Object.fromEntries(Object.entries(about.bases).map(([name, text]) => [name, capital(text)]));

/** A quantity, perhaps the product's or with its basis, such as hhv_dry. */
export function spoken(name) {
  if (Object.hasOwn(about.registry, name)) return capital(about.registry[name].label);
  const [, product, quantity, basis] = name.match(/^(product_)?(.*?)(?:_(dry|ar|ad|daf))?$/s);
  const label = about.registry[quantity]?.label ?? quantity.replaceAll("_", " ");
  return capital(`${product ? "product’s " : ""}${label}${basis ? `, ${about.bases[basis]}` : ""}`);
}

export const fixed = (value, decimals) => (value == null ? "–" : value.toFixed(decimals));
export const counted = (count, thing) => `${count.toLocaleString("en")} ${thing}${count === 1 ? "" : "s"}`;
