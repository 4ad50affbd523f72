/* Text and numbers in a picture. */
#include "tools/draw/scene.h"

#include <math.h>
#include <string.h>

/* The bytes of the character at `text`; 0 unless it is UTF-8 for one that XML allows. */
static int character_bytes(const unsigned char *text)
{
    static const uint32_t least[] = {0, 0x20, 0xa0, 0x800, 0x10000};
    const int bytes = *text < 0x80 ? 1 : *text < 0xc0 ? 0 : *text < 0xe0 ? 2 : *text < 0xf0 ? 3 : 4;
    uint32_t code = bytes == 1 ? *text : *text & (0xffu >> (bytes + 1));

    if (bytes == 0 || *text > 0xf4)
        return 0;
    for (int i = 1; i < bytes; i++) {
        if ((text[i] & 0xc0) != 0x80)
            return 0;
        code = code << 6 | (text[i] & 0x3f);
    }
    if (code < least[bytes] || code > 0x10ffff || (code >= 0xd800 && code <= 0xdfff) ||
        code == 0xfffe || code == 0xffff)
        return 0;
    return bytes;
}

void write_escaped(FILE *to, const char *text)
{
    for (int bytes; *text; text += MAX(bytes, 1)) {
        bytes = character_bytes((const unsigned char *)text);
        if (strchr("<>&\"'", *text))
            fprintf(to, "&#%d;", *text);
        else if (strchr("\t\n\r", *text))
            fputc(' ', to);
        else if (bytes == 0)
            fputs("&#xfffd;", to);
        else
            fwrite(text, 1, (size_t)bytes, to);
    }
}

double text_width(const char *text)
{
    double width = 0;

    for (const unsigned char *at = (const unsigned char *)text; *at; at++) {
        if (*at >= 0xe0 || *at == 'W' || *at == 'M')
            width += 1;
        else if (strchr(" ,.:;ijlft()/-", *at))
            width += 0.35;
        else if ((*at & 0xc0) != 0x80)
            width += *at >= 'A' && *at <= 'Z' ? 0.75 : 0.62;
    }
    return width;
}

void write_fitted(FILE *to, double x, double y, double size, double room, const char *attributes,
                  const char *text)
{
    const double width = 1.05 * text_width(text);
    const double fitted = MAX(MIN(size, room / MAX(width, 1)), 0.6 * size);

    fprintf(to, "<text x=\"%.1f\" y=\"%.1f\" font-size=\"%.1f\" %s", x, y, fitted, attributes);
    if (fitted * width > room + 1)
        fprintf(to, " textLength=\"%.0f\" lengthAdjust=\"spacingAndGlyphs\"", room);
    fputc('>', to);
    write_escaped(to, text);
    fputs("</text>\n", to);
}

struct label count_label(int count)
{
    struct label label;

    if (count >= 1000000)
        snprintf(label.text, sizeof label.text, "%d,%03d,%03d", count / 1000000,
                 count / 1000 % 1000, count % 1000);
    else if (count >= 1000)
        snprintf(label.text, sizeof label.text, "%d,%03d", count / 1000, count % 1000);
    else
        snprintf(label.text, sizeof label.text, "%d", count);
    return label;
}

void write_amount(FILE *to, double amount, const char *unit)
{
    static const char *const prefixes[] = {"", "k", "M", "G", "T", "P", "E"};
    const bool takes_prefix = unit && (strcmp(unit, "B") == 0 || strcmp(unit, "B/s") == 0);
    size_t prefix = 0;

    for (; takes_prefix && amount >= 999.5 && prefix + 1 < LENGTH(prefixes); prefix++)
        amount /= 1000;
    fprintf(to, amount >= 999.5 && amount < 1e6 ? "%.0f" : "%.3g", amount);
    if (unit && *unit) {
        fprintf(to, " %s", prefixes[prefix]);
        write_escaped(to, unit);
    }
}

double draw_swatch(FILE *to, double x, double y, const char *colour, const char *text)
{
    const double size = 14, room = 130;

    fprintf(to, "<rect x=\"%.1f\" y=\"%.1f\" width=\"13\" height=\"13\" fill=\"%s\"/>\n", x, y - 11,
            colour);
    write_fitted(to, x + 18, y, size, room, "", text);
    return x + 36 + MIN(size * text_width(text), room);
}
