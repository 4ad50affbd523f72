#include "tools/trace/timeline.h"

anax_status finish_writing(FILE *to)
{
    return fflush(to) == 0 && !ferror(to) ? ANAX_OK : FAIL_ERRNO("write the result");
}

void copy_printable(char *to, size_t room, const char *text, bool is_ascii)
{
    size_t at = 0;
    for (; at + 1 < room && text[at]; at++) {
        const unsigned char byte = (unsigned char)text[at];
        to[at] = text[at];
        if (byte < ' ' || byte == 127 || (is_ascii && byte > 127))
            to[at] = '?';
    }
    to[at] = '\0';
}

#ifdef ANAX_HAVE_JANSSON

#include <jansson.h>

/* Enough for nanoseconds in eleven days, and few enough to hide that they are binary fractions. */
#define FORMAT (JSON_COMPACT | JSON_REAL_PRECISION(15))

json_t *json_of_text(const char *text)
{
    json_t *string = json_string(text);
    if (string)
        return string;
    char plain[ERROR_TEXT_BYTES];
    copy_printable(plain, sizeof plain, text, true);
    return json_string(plain);
}

static double microseconds(uint64_t nanoseconds)
{
    return (double)nanoseconds / 1000;
}

static void write_value(struct timeline *timeline, json_t *value)
{
    timeline->lacks_memory |=
        !value || (json_dumpf(value, timeline->to, FORMAT) && !ferror(timeline->to));
    json_decref(value);
}

static void write_event(struct timeline *timeline, json_t *event)
{
    fputs(timeline->events++ ? ",\n" : "\n", timeline->to);
    write_value(timeline, event);
}

static json_t *json_of_details(const struct detail *details, size_t count)
{
    json_t *object = json_object();
    for (size_t i = 0; i < count; i++) {
        json_t *value =
            details[i].text ? json_of_text(details[i].text) : json_integer(details[i].number);
        if (json_object_set_new_nocheck(object, details[i].name, value) != 0) {
            json_decref(object);
            return NULL;
        }
    }
    return object;
}

/* Viewers take these for the ids of processes and threads, so 0 is special and no two tracks of
 * different groups should share a number. */
static json_int_t id_of(uint32_t number)
{
    return (json_int_t)number + 1;
}

static void write_label(struct timeline *timeline, const char *kind, struct track track,
                        struct detail label)
{
    write_event(timeline,
                json_pack("{ss ss sI sI so}", "ph", "M", "name", kind, "pid", id_of(track.group),
                          "tid", id_of(track.number), "args", json_of_details(&label, 1)));
}

anax_status timeline_open(struct timeline *timeline, FILE *to)
{
    *timeline = (struct timeline){.to = to};
    fputs("{\"displayTimeUnit\":\"ns\",\"traceEvents\":[", to);
    return ANAX_OK;
}

void timeline_name_group(struct timeline *timeline, uint32_t group, const char *name)
{
    const struct track track = {group, 0};
    write_label(timeline, "process_name", track, (struct detail){"name", name, 0});
    write_label(timeline, "process_sort_index", track, (struct detail){"sort_index", NULL, group});
}

void timeline_name_track(struct timeline *timeline, struct track track, const char *name)
{
    write_label(timeline, "thread_name", track, (struct detail){"name", name, 0});
}

void timeline_slice(struct timeline *timeline, const struct slice *slice)
{
    write_event(timeline,
                json_pack("{ss so ss sI sI sf sf so}", "ph", "X", "name", json_of_text(slice->name),
                          "cat", slice->category, "pid", id_of(slice->track.group), "tid",
                          id_of(slice->track.number), "ts", microseconds(slice->begin), "dur",
                          microseconds(slice->end - slice->begin), "args",
                          json_of_details(slice->details, slice->detail_count)));
}

static void write_arrow_end(struct timeline *timeline, const char *phase, const char *name,
                            struct track track, uint64_t time)
{
    write_event(timeline,
                json_pack("{ss ss ss ss sI sI sI sf}", "ph", phase, "bp", "e", "name", name, "cat",
                          "arrow", "id", (json_int_t)timeline->arrows, "pid", id_of(track.group),
                          "tid", id_of(track.number), "ts", microseconds(time)));
}

void timeline_arrow(struct timeline *timeline, const char *name, struct track from, uint64_t start,
                    struct track to, uint64_t finish)
{
    timeline->arrows++;
    write_arrow_end(timeline, "s", name, from, start);
    write_arrow_end(timeline, "f", name, to, finish);
}

anax_status timeline_close(struct timeline *timeline, const struct detail *facts, size_t count)
{
    fputs("\n],\"otherData\":", timeline->to);
    write_value(timeline, json_of_details(facts, count));
    fputs("}\n", timeline->to);
    return timeline->lacks_memory ? OUT_OF_MEMORY("the timeline") : finish_writing(timeline->to);
}

#else

anax_status timeline_open(struct timeline *timeline, FILE *to)
{
    (void)timeline, (void)to;
    return FAIL(ANAX_ERR_UNSUPPORTED, "a timeline needs Jansson, which this build of Anax lacks");
}

void timeline_name_group(struct timeline *timeline, uint32_t group, const char *name)
{
    (void)timeline, (void)group, (void)name;
}

void timeline_name_track(struct timeline *timeline, struct track track, const char *name)
{
    (void)timeline, (void)track, (void)name;
}

void timeline_slice(struct timeline *timeline, const struct slice *slice)
{
    (void)timeline, (void)slice;
}

void timeline_arrow(struct timeline *timeline, const char *name, struct track from, uint64_t start,
                    struct track to, uint64_t finish)
{
    (void)timeline, (void)name, (void)from, (void)start, (void)to, (void)finish;
}

anax_status timeline_close(struct timeline *timeline, const struct detail *facts, size_t count)
{
    (void)facts, (void)count;
    return timeline_open(timeline, NULL);
}

#endif
