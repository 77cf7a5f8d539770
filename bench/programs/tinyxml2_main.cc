// Usage: tinyxml2 FILE ROUNDS. Marks up a text as documents, then parses, copies and visits each.
#include "common.h"
#include "tinyxml2.h"

#include <algorithm>
#include <cctype>
#include <sstream>
#include <string>
#include <vector>

using namespace tinyxml2;

namespace {

constexpr int LinesPerDocument = 2000;
constexpr size_t MaxDepth = 8;

struct Census : XMLVisitor {
    size_t Attributes = 0, Characters = 0, Comments = 0;

    bool VisitEnter(const XMLElement &, const XMLAttribute *Attribute) override {
        for (; Attribute; Attribute = Attribute->Next())
            Attributes++;
        return true;
    }
    bool Visit(const XMLText &Text) override {
        Characters += strlen(Text.Value());
        return true;
    }
    bool Visit(const XMLComment &) override {
        Comments++;
        return true;
    }
};

// Punctuation at the start makes a comment. Otherwise the first word names an element.
XMLNode *markUpLine(XMLDocument &Document, const std::string &Line) {
    auto IsLetter = [](unsigned char Each) { return std::isalpha(Each); };
    std::string Word(Line.begin(), std::find_if_not(Line.begin(), Line.end(), IsLetter));
    if (strchr("#*/", Line[0]) && Line.find('-') == std::string::npos)
        return Document.NewComment(Line.c_str());
    XMLElement *Element = Document.NewElement(Word.empty() ? "line" : Word.c_str());
    if (!Word.empty())
        Element->SetAttribute("kind", std::isupper(Word[0]) ? "name" : "word");
    if (Word.size() < Line.size())
        Element->InsertNewText(Line.c_str() + Word.size());
    return Element;
}

// The next lines as XML, nested by their indentation.
std::string markUp(std::istream &Lines) {
    XMLDocument Document;
    Document.InsertEndChild(Document.NewDeclaration());
    std::vector<XMLNode *> Open = {Document.InsertEndChild(Document.NewElement("text"))};
    std::string Line;
    for (int Count = 0; Count < LinesPerDocument && std::getline(Lines, Line); Count++) {
        size_t Indent = Line.find_first_not_of(" \t");
        if (Indent == std::string::npos)
            continue;
        Open.resize(std::min({Open.size(), Indent / 2 + 1, MaxDepth}));
        XMLNode *Node = Open.back()->InsertEndChild(markUpLine(Document, Line.substr(Indent)));
        if (Node->ToElement())
            Open.push_back(Node);
    }
    XMLPrinter Printer;
    Document.Print(&Printer);
    return Printer.CStr();
}

bool areEqual(const XMLNode &Left, const XMLNode &Right) {
    const XMLNode *A = Left.FirstChild(), *B = Right.FirstChild();
    for (; A && B; A = A->NextSibling(), B = B->NextSibling())
        if (!A->ShallowEqual(B) || !areEqual(*A, *B))
            return false;
    return !A && !B;
}

void process(const std::string &Xml) {
    XMLDocument Parsed, Copy;
    require(Parsed.Parse(Xml.data(), Xml.size()) == XML_SUCCESS, "parse");
    Parsed.DeepCopy(&Copy);
    require(areEqual(Parsed, Copy), "copy");
    Census Seen;
    Copy.Accept(&Seen);
    XMLPrinter Compact(nullptr, true);
    Copy.Print(&Compact);
    printf("%zu %zu %zu %zx\n", Seen.Attributes, Seen.Characters, Seen.Comments,
           std::hash<std::string>()(Compact.CStr()));
}

} // namespace

int main(int argc, char **argv) {
    require(argc == 3, "usage: FILE ROUNDS");
    size_t Size;
    char *Data = read_file(argv[1], &Size);
    std::istringstream Lines(std::string(Data, Size));
    while (Lines) {
        std::string Xml = markUp(Lines);
        for (int Left = atoi(argv[2]); Left > 0; Left--)
            process(Xml);
    }
    return 0;
}
