/* The table of functions. */
/* global hint, bar, format, state, choose, onChoice, table, addSection */

let functionTable;
onChoice(() => functionTable && functionTable.markChosen());

addSection({
    id: 'functions',
    title: 'Functions',
    isShown: ({view}) => view.rows.length,
    draw(host, {profile, view}) {
        const [hottest] = view.rows, about = row => profile.functions[row.id];
        functionTable = table({
            name: 'functions',
            rows: view.rows,
            searches: true,
            isChosen: row => row.id === (state.functionId === null ? hottest.id : state.functionId),
            onChoose: row => choose({functionId: row.id}),
            columns: [
                {title: 'Share', isNumber: true, isBar: true, value: row => row.work,
                    show: row => bar(row.work / hottest.work, format.share(row.work / view.work))},
                {title: 'Function', kind: 'code wide', value: row => about(row).name},
                {title: 'File', kind: 'muted', value: row => format.place(about(row))},
                {title: 'Entries', isNumber: true, value: row => row.entries},
                {title: 'Paths', isNumber: true, value: row => row.paths},
            ],
        });
        host.append(hint('Shares estimate cost from executed IR instructions, not from time.'),
            functionTable);
    },
});
