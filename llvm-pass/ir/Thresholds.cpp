#include "llvm-pass/ir/Thresholds.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/CommandLine.h"

#include <cmath>

using namespace llvm;

namespace cobra {

namespace {

constexpr double Any = HUGE_VAL;

constexpr struct {
    StringLiteral Name;
    double Default, Forced;
} Table[] = {
#define THRESHOLD(Identifier, Name, Default, Forced) {Name, Default, Forced},
#include "llvm-pass/ir/Thresholds.def"
};

std::optional<double> Chosen[std::size(Table)];

struct SettingParser : cl::parser<std::string> {
    using parser::parser;

    static bool parse(cl::Option &Flag, StringRef, StringRef Setting, std::string &) {
        auto [Name, Text] = Setting.split('=');
        const auto *Row = find_if(Table, [Name = Name](auto &Each) { return Each.Name == Name; });
        if (Row == std::end(Table))
            return Flag.error(
                "there is no threshold '" + Name + "'; the names are " +
                join(map_range(ArrayRef(Table), [](auto &Each) { return StringRef(Each.Name); }),
                     ", "));
        double Value;
        if (Text.getAsDouble(Value) || !(Value >= 0 && Value <= 1e9))
            return Flag.error(Name + " takes a number from 0 to 1e9, not '" + Text + "'");
        Chosen[Row - Table] = Value;
        return false;
    }
};

cl::list<std::string, bool, SettingParser> Settings("cobra-threshold", cl::desc("NAME=VALUE"));
cl::opt<bool> Forcing("cobra-eager", cl::desc("For tests: transform wherever it is legal"));

} // namespace

double threshold(Threshold Which) {
    return Chosen[Which].value_or(Forcing ? Table[Which].Forced : Table[Which].Default);
}

bool isForcing() {
    return Forcing;
}

} // namespace cobra
