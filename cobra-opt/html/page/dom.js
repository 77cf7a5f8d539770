/* Makes elements. Children that are strings become text, so no name is ever parsed as HTML. */
/* exported el, svg, hint, button, bar, themeColour */

function fill(node, attributes, children) {
    for (const [name, value] of Object.entries(attributes)) {
        if (typeof value === 'function')
            node.addEventListener(name, value);
        else if (value !== undefined)
            node.setAttribute(name, value);
    }
    for (const child of children.flat(2))
        if (child)
            node.append(child);
    return node;
}

/* An attribute whose value is a function is a listener. */
function el(tag, attributes = {}, ...children) {
    return fill(document.createElement(tag), attributes, children);
}

function svg(tag, attributes = {}, ...children) {
    return fill(document.createElementNS('http://www.w3.org/2000/svg', tag), attributes, children);
}

function hint(...children) {
    return el('p', {class: 'hint'}, children);
}

function button(label, click, attributes = {}) {
    return el('button', {type: 'button', click, ...attributes}, label);
}

function bar(fraction, label, colour = 'var(--bar)') {
    const style = `width: ${Math.min(100, 100 * fraction) || 0}%; background: ${colour}`;
    return el('span', {class: 'bar'}, el('span', {}, label), el('span', {}, el('i', {style})));
}

function themeColour(name) {
    return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
}
