/* The figures that sum a profile up. */
/* global el, hint, format, data, addSection */

function figureTiles(figures) {
    return el('dl', {class: 'tiles'}, figures.map(([label, value]) =>
        el('div', {}, el('dt', {}, label), el('dd', {title: value}, value))));
}

function figuresOf(profile, view) {
    const hottest = view.rows[0];
    return [
        ['Functions that ran',
            `${format.count(view.rows.length)} of ${format.count(profile.function_count)}`],
        ['Distinct paths', format.count(d3.sum(view.rows, row => row.paths))],
        ['Paths counted', format.brief(view.runs)],
        ['IR instructions', format.brief(view.work)],
        ['Hottest', hottest ? profile.functions[hottest.id].name : 'nothing ran'],
    ];
}

function comparedFigures() {
    return [['Path overlap', format.share(data.comparison.overlap)],
        ...data.profiles.map((profile, side) => ['AB'[side], profile.path]),
        ...data.profiles.map((profile, side) =>
            [`Paths counted in ${'AB'[side]}`, format.brief(profile.whole.runs)])];
}

addSection({
    id: 'overview',
    title: 'Overview',
    compares: 'too',
    draw(host, {profile, view}) {
        host.append(figureTiles(data.comparison ? comparedFigures() : figuresOf(profile, view)));
        for (const {path} of data.profiles.filter(each => each.estimated))
            host.append(hint(`${path} was sampled, so its counts are estimates.`));
    },
});
