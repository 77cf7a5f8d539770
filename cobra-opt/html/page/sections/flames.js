/* The flame graph of the chosen phase. */
/* global el, hint, button, format, choose, findFunction, flameGraph, addSection */
/* exported flameKinds */

function chooseFrame(names) {
    const found = names.map(name => findFunction(name)).find(Boolean);
    if (found)
        choose({functionId: found.id});
}

/* The best come first. */
const flameKinds = [
    {key: 'sampled_calls', label: 'Sampled time', amount: format.time,
        about: 'CPU time by calling context, estimated from samples. Inlined calls are green.'},
    {key: 'counted_calls', label: 'Counted work', amount: total => `${format.brief(total)} instructions`,
        about: 'Executed IR instructions by function. Below each are the calls inlined into it.'},
];

addSection({
    id: 'flame',
    title: 'Flame graph',
    follows: ['phase', 'flameKind'],
    isShown: ({view}) => view.work > 0,
    draw(host, {view, flameKind}) {
        const kinds = flameKinds.filter(({key}) => view[key]);
        const kind = kinds.includes(flameKind) ? flameKind : kinds[0];
        host.append(hint(kind.about));
        if (kinds.length > 1)
            host.append(el('div', {class: 'chips'}, kinds.map(each =>
                button(each.label, () => choose({flameKind: each}),
                    {class: 'chip', 'aria-pressed': each === kind, 'data-key': each.key}))));
        flameGraph(host, {calls: view[kind.key], amount: kind.amount, onChoose: chooseFrame});
    },
});
