/* A table that sorts and searches, and whose rows can be chosen by mouse or keyboard. */
/* global el, button, format */
/* exported table */

const ROWS_AT_ONCE = 100;

/* By a table's name, so that they outlast a redraw. */
const tableSettings = new Map();

function stepThroughRows(event) {
    const row = event.target.closest('tr');
    const next = {ArrowDown: row.nextSibling, ArrowUp: row.previousSibling,
        Home: row.parentNode.firstChild, End: row.parentNode.lastChild}[event.key];
    if (next)
        next.focus();
    else if (event.target === row && (event.key === 'Enter' || event.key === ' '))
        row.click();
    else
        return;
    event.preventDefault();
}

function headerCell(column, settings, redraw) {
    const sort = () => {
        const again = settings.column === column.title;
        settings.descends = again ? !settings.descends : Boolean(column.isNumber);
        settings.column = column.title;
        redraw();
    };
    return el('th', {scope: 'col', class: column.isNumber && !column.isBar ? 'number' : undefined},
        button(column.title, sort, {title: column.help}));
}

function bodyCell(column, row) {
    const value = column.value(row);
    const kind = column.isNumber ? 'number' : column.kind;
    const content = column.show ? column.show(row) : column.isNumber ? format.count(value) : value;
    return el('td', {class: kind, title: column.isNumber ? undefined : value}, content);
}

function matchingRows({columns, rows}, settings) {
    const words = settings.search.toLowerCase().split(/\s+/);
    const texts = columns.filter(column => !column.isNumber);
    const found = rows.filter(row => {
        const text = texts.map(column => column.value(row)).join(' ').toLowerCase();
        return words.every(word => text.includes(word));
    });
    const column = columns.find(each => each.title === settings.column);
    const order = settings.descends ? d3.descending : d3.ascending;
    return column ? found.sort((a, b) => order(column.value(a), column.value(b))) : found;
}

/* `name`, `rows`, and `columns` of {title, value(row), show(row), isNumber, isBar, kind, help}.
 * Optional: `searches`; `isChosen(row)` with `onChoose(row)`. The result has markChosen(). */
function table(options) {
    const {name, columns, isChosen, onChoose} = options;
    if (!tableSettings.has(name))
        tableSettings.set(name, {search: '', limit: ROWS_AT_ONCE});
    const settings = tableSettings.get(name);
    const body = el('tbody', {keydown: onChoose && stepThroughRows});
    const foot = el('p', {class: 'hint', role: 'status'});
    const heads = columns.map(column => headerCell(column, settings, redraw));
    let shown = [];

    function markChosen() {
        const chosen = shown.findIndex(isChosen);
        shown.forEach((row, i) => {
            body.rows[i].setAttribute('aria-selected', i === chosen);
            body.rows[i].tabIndex = i === Math.max(chosen, 0) ? 0 : -1;
        });
    }

    function bodyRow(row) {
        const click = onChoose && (() => {
            onChoose(row);
            markChosen();
        });
        return el('tr', {click}, columns.map(column => bodyCell(column, row)));
    }

    function showMore() {
        settings.limit *= 4;
        redraw();
    }

    function redraw() {
        const found = matchingRows(options, settings);
        shown = found.slice(0, settings.limit);
        body.replaceChildren(...shown.map(bodyRow));
        columns.forEach((column, i) => heads[i].setAttribute('aria-sort',
            column.title !== settings.column ? 'none' : settings.descends ? 'descending' : 'ascending'));
        foot.replaceChildren(found.length ? '' : 'Nothing matches.');
        if (shown.length < found.length)
            foot.append(`${shown.length} of ${format.count(found.length)}. `,
                button('Show more', showMore, {class: 'link'}));
        if (onChoose)
            markChosen();
    }

    const search = options.searches && el('input', {
        type: 'search', placeholder: 'Search', 'aria-label': `Search ${name}`, value: settings.search,
        input(event) {
            settings.search = event.target.value;
            redraw();
        },
    });
    redraw();
    const grid = el('table', {'aria-label': name, role: onChoose && 'grid'},
        el('thead', {}, el('tr', {}, heads)), body);
    const node = el('div', {class: 'table'}, search, el('div', {class: 'scroll'}, grid, foot));
    return Object.assign(node, {markChosen});
}
