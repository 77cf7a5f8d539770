// Usage: pugixml FILE ROUNDS. Marks up a text, then parses, queries and copies the document.
#include "common.h"

#include <pugixml.hpp>

#include <sstream>
#include <string>

namespace {

std::string markUp(const char *Path) {
    size_t Size;
    char *Data = read_file(Path, &Size);
    std::istringstream Lines(std::string(Data, Size));
    free(Data);
    pugi::xml_document Document;
    pugi::xml_node Root = Document.append_child("text");
    for (std::string Line; std::getline(Lines, Line);) {
        pugi::xml_node Parent = Root.append_child("line");
        Parent.append_attribute("length") = Line.size();
        std::istringstream Words(Line);
        for (std::string Word; Words >> Word;)
            Parent.append_child("word").text() = Word.c_str();
    }
    std::ostringstream Text;
    Document.save(Text, "", pugi::format_raw);
    return Text.str();
}

} // namespace

int main(int argc, char **argv) {
    require(argc == 3, "usage: pugixml FILE ROUNDS");
    std::string Text = markUp(argv[1]);
    size_t Found = 0;
    for (int Round = atoi(argv[2]); Round > 0; Round--) {
        pugi::xml_document Document, Copy;
        require(Document.load_buffer(Text.data(), Text.size()), "parse");
        for (const pugi::xpath_node &Line : Document.select_nodes("/text/line[@length > 70]"))
            Copy.append_copy(Line.node());
        Found += Copy.select_nodes("//word[. = 'the']").size();
    }
    printf("%zu found\n", Found);
}
