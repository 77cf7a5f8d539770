/* The data, and what the reader has chosen. A view is a whole profile, or one of its phases. */
/* exported data, state, choose, onChoice, viewOf, phaseColour, findFunction */

const data = JSON.parse(document.getElementById('data').textContent);

for (const profile of data.profiles) {
    profile.whole = profile.views[profile.views.length - 1];
    profile.functions.forEach((item, id) => Object.assign(item, {id}));
    for (const view of profile.views) {
        view.work = d3.sum(view.rows, row => row.work);
        view.runs = d3.sum(view.rows, row => row.runs);
        view.rowOf = d3.index(view.rows, row => row.id);
    }
}

const state = {
    profile: data.profiles[0],
    phase: null,
    view: data.profiles[0].whole,
    functionId: null, /* null stands for the view's hottest */
    line: null, /* {file, line}, which the shown path should run */
};

const listeners = [];

/* The listener is given the names of what changed. */
function onChoice(listener) {
    listeners.push(listener);
}

function viewOf(profile, phase) {
    return profile.views.find(view => view.phase === phase) || profile.whole;
}

function choose(changes) {
    Object.assign(state, {line: null}, changes);
    state.view = viewOf(state.profile, state.phase);
    if ('phase' in changes && !state.view.rowOf.has(state.functionId))
        state.functionId = null;
    for (const listener of listeners)
        listener(Object.keys(changes));
}

function phaseColour(id) {
    const base = d3.color(d3.schemeTableau10[id % 10]);
    return base.darker((Math.floor(id / 10) % 3) * 0.5).formatHex();
}

/* The hottest function of the view with this name, with or without parameters; one in `file` wins. */
function findFunction(name, file) {
    const named = state.view.rows.map(row => state.profile.functions[row.id])
        .filter(item => item.name === name || item.name.startsWith(`${name}(`));
    return named.find(item => `/${item.file}`.endsWith(`/${file}`)) || named[0];
}
