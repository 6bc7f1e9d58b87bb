/* Compares a line in each way that the C++ library offers, and prints the ways that matched. */
#include <cstdio>
#include <iostream>
#include <map>
#include <set>
#include <sstream>
#include <stdexcept>
#include <string>
#include <string_view>
#include <unordered_map>
#include <unordered_set>

#define GATE(name, condition) ((condition) ? (void)std::puts(name) : (void)0)

/* These are filled before any input is read. No literal spells the keys of the second. */
/* NOLINTBEGIN(cert-err58-cpp) */
static const std::map<std::string, int> ordered = {
    {"anchor", 1}, {"bulkhead-door", 2}, {"capstan", 3}, {"a-key-that-is-too-long-to-be-short", 4}};
static std::unordered_map<std::string, int> hashed = [] {
    std::unordered_map<std::string, int> keys;
    for (int i = 0; i < 40; i++)
        keys[std::to_string(i * 7919 + 100003) + "-option"] = i;
    return keys;
}();
static const std::unordered_set<std::string_view> views = {"north-east", "south-west"};
static const std::set<std::string, std::less<>> transparent = {"port-side", "starboard"};
/* NOLINTEND(cert-err58-cpp) */

static void strings(const std::string &line) {
    static const std::string password = "open-sesame";
    GATE("rfind", line.rfind("name=", 0) == 0);
    GATE("find", line.find("<!ENTITY") != std::string::npos);
    GATE("find-at", line.find("%PDF-") == 3);
    GATE("find-string", line.find(password) != std::string::npos);
    GATE("rfind-anywhere", line.rfind(".tar.gz") != std::string::npos);
    GATE("equal", line == "terminate");
    GATE("equal-again", "reload" == line);
    GATE("unequal", !(line != password));
    GATE("compare", line.compare("AUTHENTICATE") == 0);
    GATE("compare-part", line.size() > 2 && line.compare(2, 6, "Host: ") == 0);
    GATE("substr", line.substr(0, 7) == "CONNECT");
    GATE("sum", "<" + line == "<markup");
}

static void of_views(std::string_view view) {
    GATE("view-equal", view == "viewpoint");
    GATE("view-part", view.substr(0, 6) == "GIF89a");
    GATE("view-find", view.find("boundary") != std::string_view::npos);
#if __cplusplus >= 202002L
    GATE("starts-with", view.starts_with("#include"));
    GATE("ends-with", view.ends_with(".json5"));
#endif
}

static void lookups(const std::string &line) {
    auto found = ordered.find(line);
    GATE("map", found != ordered.end() && found->second == 2);
    GATE("map-long", found != ordered.end() && found->second == 4);
    GATE("hash", hashed.count(line) && hashed.at(line) == 17);
    GATE("hash-index", hashed[line] == 31);
    GATE("hash-views", views.find(line) != views.end());
    GATE("set", transparent.count(std::string_view(line)));
}

static void numbers(const std::string &line) {
    std::istringstream stream(line);
    std::string word;
    long number = 0;
    GATE("words", stream >> word >> number && word == "seek" && number == 987654321);
    try {
        GATE("stoul", std::stoul(line, nullptr, 16) == 0xfeedc0de1234);
        GATE("stoi", std::stoi(line) == -13572468);
        GATE("stod", std::stod(line) == 1234.5625);
    } catch (const std::logic_error &) {
        GATE("no-number", true);
    }
}

int main() {
    std::string line;
    if (!std::getline(std::cin, line))
        return 0;
    strings(line);
    of_views(line);
    lookups(line);
    numbers(line);
    return 0;
}
