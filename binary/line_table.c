#include "binary/line_table.h"

#include <dwarf.h>
#include <stdlib.h>

#include "support/bytes.h"

enum { LONGEST_DISCRIMINATOR = 5 }; /* in bytes */

typedef struct {
    uint8_t address_step, line_range, opcode_base;
    int8_t line_base;
    const uint8_t *operand_counts; /* by standard opcode, from 1 */
} encoding;

/* DWARF's registers that matter here, and the sequence that they are adding to. */
typedef struct {
    cobra_line_table *table;
    uint64_t address;
    uint32_t line, discriminator;
    bool ends_prologue;
    cobra_line_sequence open;
} machine;

static void begin_sequence(machine *m) {
    *m = (machine){.table = m->table, .line = 1, .open.first_row = m->table->rows.count};
}

static void add_row(machine *m) {
    cobra_line_row *last =
        m->open.row_count ? &m->table->rows.items[m->table->rows.count - 1] : NULL;
    if (!last)
        m->open.range.start = m->address;
    else if (m->ends_prologue && !last->label && m->discriminator)
        last->label = COBRA_GLUE_LABEL;
    cobra_line_row row = {(uint32_t)(m->address - m->open.range.start), m->discriminator};
    if (!row.label && !m->line)
        row.label = COBRA_GLUE_LABEL;
    m->discriminator = 0;
    m->ends_prologue = false;
    if (last && last->offset >= row.offset)
        last->label = row.label;
    else if (!last || last->label != row.label)
        m->open.row_count += COBRA_PUSH(&m->table->rows, row);
}

/* Linkers move the sequences of discarded functions to address 0, or to the very top. */
static void end_sequence(machine *m) {
    m->open.range.end = m->address;
    if (m->open.row_count && m->open.range.start && m->open.range.start < m->open.range.end)
        COBRA_PUSH(&m->table->sequences, m->open);
    begin_sequence(m);
}

/* The monitor reads megabytes of these as it starts, so the usual cases make no call. */
static inline uint64_t take_operand(cobra_cursor *in) {
    return in->next < in->end && *in->next < 0x80 ? *in->next++ : cobra_take_varint(in);
}

static uint32_t take_discriminator(const uint8_t *bytes, uint64_t size) {
    uint32_t value = 0;
    for (uint64_t i = 0; i < size && i < LONGEST_DISCRIMINATOR; i++)
        value |= (uint32_t)(bytes[i] & 0x7f) << 7 * i;
    return value;
}

static uint32_t take_signed(cobra_cursor *in) {
    const uint8_t *start = in->next;
    uint64_t value = take_operand(in);
    size_t bits = 7 * (size_t)(in->next - start);
    if (!in->failed && bits < 64 && value >> (bits - 1))
        value |= UINT64_MAX << bits;
    return (uint32_t)value;
}

static void run_extended(machine *m, cobra_cursor *in) {
    uint64_t size = take_operand(in);
    if (size > cobra_cursor_left(in))
        cobra_cursor_require(in, false);
    if (in->failed || !size)
        return;
    const uint8_t *bytes = in->next;
    in->next += size;
    cobra_cursor operand = {bytes + 1, bytes + size, false};
    if (*bytes == DW_LNE_set_discriminator)
        m->discriminator = take_discriminator(bytes + 1, size - 1);
    else if (*bytes == DW_LNE_set_address && size - 1 <= sizeof m->address)
        m->address = cobra_take_fixed(&operand, size - 1);
    else if (*bytes == DW_LNE_end_sequence)
        end_sequence(m);
}

static void run_standard(machine *m, const encoding *e, uint8_t opcode, cobra_cursor *in) {
    switch (opcode) {
    case DW_LNS_copy:
        add_row(m);
        break;
    case DW_LNS_advance_pc:
        m->address += take_operand(in) * e->address_step;
        break;
    case DW_LNS_advance_line:
        m->line += take_signed(in);
        break;
    case DW_LNS_const_add_pc:
        m->address += (uint64_t)(UINT8_MAX - e->opcode_base) / e->line_range * e->address_step;
        break;
    case DW_LNS_fixed_advance_pc:
        m->address += cobra_take_fixed(in, sizeof(uint16_t));
        break;
    case DW_LNS_set_prologue_end:
        m->ends_prologue = true;
        break;
    default:
        for (unsigned left = e->operand_counts[opcode - 1]; left; left--)
            take_operand(in);
    }
}

static void run_program(cobra_line_table *table, const encoding *e, cobra_cursor *in) {
    machine m = {.table = table};
    begin_sequence(&m);
    while (in->next < in->end) {
        uint8_t opcode = *in->next++;
        if (opcode >= e->opcode_base) {
            unsigned special = opcode - e->opcode_base;
            m.address += special / e->line_range * e->address_step;
            m.line += e->line_base + special % e->line_range;
            add_row(&m);
        } else if (opcode) {
            run_standard(&m, e, opcode, in);
        } else {
            run_extended(&m, in);
        }
    }
}

static cobra_cursor take_part(cobra_cursor *in, uint64_t size) {
    const uint8_t *bytes = cobra_take_bytes(in, size);
    return bytes ? (cobra_cursor){bytes, bytes + size, false} : *in;
}

static void read_unit(cobra_line_table *table, cobra_cursor *in, size_t offset_size) {
    uint64_t version = cobra_take_fixed(in, sizeof(uint16_t));
    if (version >= 5)
        cobra_take_bytes(in, 2); /* the sizes of addresses and segment selectors */
    cobra_cursor header = take_part(in, cobra_take_fixed(in, offset_size));
    encoding e = {.address_step = (uint8_t)cobra_take_fixed(&header, 1)};
    cobra_take_bytes(&header, version >= 4 ? 2 : 1); /* operations an instruction, and is_stmt */
    e.line_base = (int8_t)cobra_take_fixed(&header, 1);
    e.line_range = (uint8_t)cobra_take_fixed(&header, 1);
    e.opcode_base = (uint8_t)cobra_take_fixed(&header, 1);
    e.operand_counts = cobra_take_bytes(&header, (uint64_t)e.opcode_base - 1);
    if (version >= 2 && version <= 5 && !header.failed && e.line_range)
        run_program(table, &e, in);
}

bool cobra_line_table_read(cobra_line_table *table, const uint8_t *bytes, size_t size) {
    cobra_cursor in = {bytes, bytes + size, false};
    while (cobra_cursor_left(&in)) {
        size_t offset_size = sizeof(uint32_t);
        uint64_t length = cobra_take_fixed(&in, offset_size);
        if (length == DWARF3_LENGTH_64_BIT)
            length = cobra_take_fixed(&in, offset_size = sizeof(uint64_t));
        cobra_cursor unit = take_part(&in, length);
        read_unit(table, &unit, offset_size);
    }
    if (table->rows.failed || table->sequences.failed) {
        cobra_line_table_clear(table);
        return false;
    }
    COBRA_SORT(&table->sequences, cobra_compare_ranges);
    return true;
}

void cobra_line_table_clear(cobra_line_table *table) {
    free(table->sequences.items);
    free(table->rows.items);
    *table = (cobra_line_table){0};
}

bool cobra_line_table_find(const cobra_line_table *table, uint64_t address,
                           cobra_line_place *place) {
    const cobra_line_sequence *sequence = COBRA_FIND_RANGE(&table->sequences, address);
    if (!sequence)
        return false;
    const cobra_line_row *rows = table->rows.items + sequence->first_row;
    uint64_t offset = address - sequence->range.start;
    size_t row = COBRA_LAST_WHERE(i, sequence->row_count, rows[i].offset <= offset);
    *place = (cobra_line_place){rows, sequence->row_count, row, rows[row].offset == offset};
    return true;
}
