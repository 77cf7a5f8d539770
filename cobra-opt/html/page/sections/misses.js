/* The accesses that stall. */
/* global hint, bar, format, findFunction, table, addSection, functionLink */

addSection({
    id: 'misses',
    title: 'Cache misses',
    draw(host, {view: {misses}}) {
        host.append(hint(`Source: ${misses.source} (${misses.method}). `,
            `${format.plural(misses.samples, 'sample')} taken, ${format.count(misses.lost_samples)} lost.`));
        if (!misses.sites.length) {
            host.append(hint(misses.why_none));
            return;
        }
        host.append(table({name: 'miss sites', rows: misses.sites, columns: [
            {title: 'Share', isNumber: true, isBar: true, value: site => site.share,
                show: site => bar(site.share, format.share(site.share), 'var(--miss)')},
            {title: 'Function', kind: 'code', value: site => site.name,
                show: site => functionLink(findFunction(site.name, site.file), site.name, site)},
            {title: 'Place', kind: 'muted', value: format.place},
            {title: 'Access', kind: 'code wide', value: site => site.text.trim()},
            {title: 'Kind', value: site => site.kind},
            {title: 'Stall', isNumber: true, value: site => site.stall_ns, help: 'Mean per access',
                show: site => site.stall_ns > 0 && format.time(site.stall_ns)},
        ]}));
    },
});
