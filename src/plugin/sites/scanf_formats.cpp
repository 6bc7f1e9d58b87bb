#include "plugin/sites/scanf_formats.h"

#include <algorithm>

using namespace llvm;

namespace mirage {
namespace {

/* A field of a stated width is filled, since the next may follow at once. A wider one is a limit.
 */
constexpr unsigned maxFilledWidth = 8;

/* Consumes a set that follows "%[", and returns a letter in it. */
char memberOf(StringRef &format) {
    bool negated = format.consume_front("^");
    StringRef set = format.take_front(format.find(']', 1));
    format = format.substr(set.size() + 1);
    if (!negated)
        return set.empty() ? 'a' : set.front();
    return set.contains('a') ? '_' : 'a';
}

/* Consumes a conversion that follows "%". */
void convert(StringRef &format, ScanfSample &sample) {
    bool assigns = !format.consume_front("*");
    unsigned width = 1;
    format.consumeInteger(10, width);
    format = format.ltrim("hlLqjztm");
    if (format.empty())
        return;
    char conversion = format.front();
    format = format.drop_front();
    if (conversion == '%')
        sample.text += '%';
    if (conversion == '%' || conversion == 'n')
        return;
    char letter = conversion == '['                        ? memberOf(format)
                  : conversion == 's' || conversion == 'c' ? 'a'
                                                           : '1';
    sample.text.append(width <= maxFilledWidth ? std::max(width, 1U) : 1, letter);
    sample.assignments += assigns;
}

} // namespace

ScanfSample scanfSample(StringRef format) {
    ScanfSample sample;
    while (!format.empty()) {
        char letter = format.front();
        format = format.drop_front();
        if (letter == '%')
            convert(format, sample);
        else
            sample.text += letter;
    }
    return sample;
}

} // namespace mirage
