// Building elements and wording values. Nothing here or elsewhere is ever parsed as markup.

const byId = (id) => document.getElementById(id);

/** An element with these properties. A string among the children becomes text. */
function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function valueText(plot, value) {
  if (value === null || value === undefined) return "–";
  return plot.is_score ? value.toFixed(4) : Math.round(value).toLocaleString("en");
}

/** A frame's name, unless that is only its number again. */
function ownName(contents, position) {
  const name = contents.names[position];
  return /^\d+$/.test(name) && Number(name) === contents.numbers[position] ? "" : name;
}

function frameText(contents, position) {
  const name = ownName(contents, position);
  return `Frame ${contents.numbers[position]}${name && ` (${name})`}`;
}

function labelText(label) {
  return [label.id, label.name, label.category && `(${label.category})`].filter(Boolean).join(" ");
}

function labelChip(label) {
  const swatch = element("span", { className: "swatch" });
  swatch.style.background = label.colour;
  return element("span", {}, swatch, labelText(label));
}

const clamp = (value, least, most) => Math.min(Math.max(value, least), most);
