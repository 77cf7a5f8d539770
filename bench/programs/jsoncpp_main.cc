// Usage: jsoncpp FILE ROUNDS. Turns a text into documents, then writes, parses and copies each.
#include "common.h"

#include <json/json.h>

#include <memory>
#include <sstream>
#include <string>

namespace {

constexpr unsigned LinesPerDocument = 20000;

Json::Value describe(const std::string &Line) {
    Json::Value Record, &Words = Record["words"];
    std::istringstream Stream(Line);
    for (std::string Word; Stream >> Word;)
        Words.append(Word);
    Record["length"] = static_cast<int>(Line.size());
    Record["place"]["indent"] = static_cast<int>(Line.find_first_not_of(' '));
    return Record;
}

size_t exercise(const Json::Value &Document, int Rounds) {
    Json::StreamWriterBuilder Writer;
    Writer["indentation"] = "";
    std::string Text = Json::writeString(Writer, Document);
    std::unique_ptr<Json::CharReader> Reader(Json::CharReaderBuilder().newCharReader());
    size_t Words = 0;
    for (int Round = 0; Round < Rounds; Round++) {
        Json::Value Parsed;
        require(Reader->parse(Text.data(), Text.data() + Text.size(), &Parsed, nullptr), "parse");
        const Json::Value Copy = Parsed;
        require(Copy == Parsed, "copy");
        for (const Json::Value &Record : Copy)
            Words += Record["words"].size();
    }
    return Words;
}

} // namespace

int main(int argc, char **argv) {
    require(argc == 3, "usage: jsoncpp FILE ROUNDS");
    size_t Size, Words = 0;
    char *Data = read_file(argv[1], &Size);
    std::istringstream Lines(std::string(Data, Size));
    free(Data);
    while (Lines) {
        Json::Value Document;
        for (std::string Line; Document.size() < LinesPerDocument && std::getline(Lines, Line);)
            Document.append(describe(Line));
        Words += exercise(Document, atoi(argv[2]));
    }
    printf("%zu words\n", Words);
}
