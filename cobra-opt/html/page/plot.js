/* Curves, in the page's colours. */
/* global el, themeColour */
/* exported plot */

const PLOT_HEIGHT = 280;

/* Appends a uPlot to `host`. `x` and `y` are {label, format(value), scale, splits}, where `scale`
 * holds uPlot's options. `xs` rise. Each of `series` is {label, values} and any of uPlot's options. */
function plot(host, {name, x, y, xs, series}) {
    const axis = ({label, format, splits}) => ({
        label,
        stroke: themeColour('muted'),
        grid: {stroke: themeColour('line'), width: 1},
        ticks: {show: false},
        values: (_, ticks) => ticks.map(tick => (tick === null ? '' : format(tick))),
        ...splits && {splits, filter: (_, ticks) => ticks},
    });
    const reading = format => (_, value) => (value === null ? '' : format(value));
    const node = host.appendChild(el('div', {role: 'group', 'aria-label': name}));
    return new uPlot({
        width: node.clientWidth,
        height: PLOT_HEIGHT,
        scales: {x: {time: false, ...x.scale}, y: y.scale || {}},
        axes: [axis(x), {...axis(y), size: 60}],
        series: [{label: x.label, value: reading(x.format)}, ...series.map((line, i) => (
            {stroke: d3.schemeTableau10[i % 10], width: 2, value: reading(y.format), ...line,
                values: undefined}))],
    }, [xs, ...series.map(line => line.values)], node);
}
