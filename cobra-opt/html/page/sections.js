/* The page's sections. To add one, call addSection in a file under sections/, and list that file in
 * CMakeLists.txt. Its data comes from `more_keys` in view.c, as keys of state.view. */
/* global el, data, state, choose, button */
/* exported addSection, drawSections, functionLink */

const sections = [];

/* `id`, `title`: for the heading and the menu.
 * `draw(host, state)`: fills an empty element that is already on the page.
 * `isShown(state)`: optional.
 * `follows`: the choices that redraw it; by default the phase.
 * `compares`: true if it belongs to the page of two profiles, and 'too' if to both pages. */
function addSection(section) {
    if (section.compares === 'too' || Boolean(section.compares) === Boolean(data.comparison))
        sections.push({follows: ['phase'], isShown: () => true, ...section});
}

function drawSection(section) {
    if (!section.node) {
        section.node = el('section', {id: section.id, 'aria-label': section.title, tabindex: -1});
        section.link = el('a', {href: `#${section.id}`}, section.title);
        document.querySelector('main').append(section.node);
        document.querySelector('nav').append(section.link);
    }
    section.node.hidden = section.link.hidden = !section.isShown(state);
    const host = el('div');
    section.node.style.minHeight = `${section.node.offsetHeight}px`; /* or the page would jump */
    section.node.replaceChildren(el('h2', {}, section.title), host);
    if (!section.node.hidden)
        section.draw(host, state);
    section.node.style.minHeight = '';
}

/* Draws those that follow one of the changes, or all. A control with a data-key keeps the focus. */
function drawSections(changes) {
    const key = document.activeElement.dataset.key;
    for (const section of sections)
        if (!changes || changes.some(change => section.follows.includes(change)))
            drawSection(section);
    if (key && document.activeElement === document.body) {
        const control = document.querySelector(`[data-key="${CSS.escape(key)}"]`);
        if (control)
            control.focus({preventScroll: true});
    }
}

/* A name that leads to the function's paths, and to one that runs `line`, if that is given. */
function functionLink(item, name, line = null) {
    const open = () => {
        choose({functionId: item.id, line});
        document.getElementById('paths').focus({preventScroll: true});
        document.getElementById('paths').scrollIntoView();
    };
    return item ? button(name, open, {class: 'link', title: name}) : name;
}
