// The only ways in which the page makes elements. A string always becomes a text node, never markup.

export type DomChild = Node | string | false | undefined;
type DomAttributes = Record<string, string | number | boolean | undefined>;

/** `attributes` may be just a class. */
export function element<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  attributes: DomAttributes | string = {},
  ...children: DomChild[]
): HTMLElementTagNameMap[Tag] {
  const node = document.createElement(tag);
  setAttributes(node, typeof attributes === 'string' ? { class: attributes || undefined } : attributes);
  for (const child of children) if (child !== false && child !== undefined) node.append(child);
  return node;
}

export function svgElement(tag: 'svg' | 'path', attributes: DomAttributes): SVGElement {
  const node = document.createElementNS('http://www.w3.org/2000/svg', tag);
  setAttributes(node, attributes);
  return node;
}

export function button(
  attributes: DomAttributes | string,
  act: () => void,
  ...children: DomChild[]
): HTMLElement {
  const node = element('button', attributes, ...children);
  node.addEventListener('click', act);
  return node;
}

export function checkbox(label: string, change: (on: boolean) => void): [HTMLElement, HTMLInputElement] {
  const input = element('input', { type: 'checkbox' });
  input.addEventListener('change', () => change(input.checked));
  return [element('label', 'check', input, label), input];
}

export function section(id: string, title: string, aside: DomChild, ...children: DomChild[]): HTMLElement {
  const heading = element('h2', { id: `${id}-title`, tabindex: -1 }, title);
  const head = element('div', 'heading', heading, aside);
  return element('section', { id, 'aria-labelledby': heading.id }, head, ...children);
}

/** A `<details>` element whose body is rendered when it is first opened. */
export function disclosure(
  kind: string,
  summary: DomChild[],
  body: () => DomChild[],
  open = false,
): HTMLElement {
  const node = element('details', { class: kind, open }, element('summary', {}, ...summary));
  const fill = (): void => {
    if (node.childElementCount === 1) node.append(element('div', 'detail', ...body()));
  };
  if (open) fill();
  node.addEventListener('toggle', fill);
  return node;
}

/** The first items and a button for more, so that the document stays small however long the list is. */
export function pagedList<T>(
  items: readonly T[],
  first: number,
  render: (item: T, position: number) => HTMLElement,
): HTMLElement {
  const step = 100;
  const rows = element('div', 'rows');
  const extend = (by: number): HTMLElement | undefined => {
    const from = rows.childElementCount;
    const added = items.slice(from, from + by).map((item, offset) => render(item, from + offset));
    rows.append(...added);
    const left = items.length - rows.childElementCount;
    more.hidden = left === 0;
    more.textContent = left > step ? `Show ${step} more of ${left}` : `Show ${left} more`;
    return added[0];
  };
  const more = button('more', () => extend(step)?.querySelector<HTMLElement>('summary, a')?.focus());
  extend(first);
  return element('div', 'list', rows, more);
}

/** Sets CSS properties to percentages. The content security policy forbids `style` attributes, but not the CSSOM. */
export function setPercentages<T extends HTMLElement>(node: T, fractions: Record<string, number>): T {
  for (const [property, fraction] of Object.entries(fractions))
    node.style.setProperty(property, `${fraction * 100}%`);
  return node;
}

function setAttributes(node: Element, attributes: DomAttributes): void {
  for (const [name, value] of Object.entries(attributes))
    if (value !== undefined && value !== false) node.setAttribute(name, value === true ? '' : String(value));
}
