/* The flame graph of the chosen phase. */
/* global hint, format, choose, findFunction, flameGraph, addSection */

function chooseFrame(names) {
    const found = names.map(name => findFunction(name)).find(Boolean);
    if (found)
        choose({functionId: found.id});
}

addSection({
    id: 'flame',
    title: 'Flame graph',
    isShown: ({view}) => view.work > 0,
    draw(host, {view}) {
        host.append(hint('Executed IR instructions by function. Below each are the calls inlined into it.'));
        flameGraph(host, {calls: view.counted_calls, onChoose: chooseFrame,
            amount: total => `${format.brief(total)} instructions`});
    },
});
