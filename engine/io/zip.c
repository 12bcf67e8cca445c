// PhysFS unpacks, but it takes a zip's word for everything and checks no checksum. So the zip's
// directory is looked over first; its layout is that of PKWARE's APPNOTE, section 4.3.
#include "io/zip.h"

#include <errno.h>
#include <physfs.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

enum {
    END_SIZE = 22,
    LONGEST_COMMENT = 65535,
    ZIP64_LOCATOR_SIZE = 20,
    ENTRY_SIZE = 46,
    FILE_HEADER_SIZE = 30,
    LARGEST_DIRECTORY = VL_MAX_ZIP_ENTRIES * 1024,
};

typedef struct entry {
    char *name; ///< With no NUL after it.
    size_t name_size;
    uint32_t offset, size, checksum;
    bool is_link, is_encrypted;
} entry;

typedef struct directory {
    unsigned char *bytes;
    entry *entries;
    size_t count;
} directory;

static uint32_t little_endian(const unsigned char *bytes, int count)
{
    uint32_t number = 0;
    while (count-- > 0)
        number = number << 8 | bytes[count];
    return number;
}

static void *allocate(size_t size)
{
    void *block = calloc(size + 1, 1);
    if (!block) vl_out_of_memory();
    return block;
}

static bool read_at(FILE *file, long offset, void *bytes, size_t size)
{
    return offset >= 0 && fseek(file, offset, SEEK_SET) == 0 && fread(bytes, 1, size, file) == size;
}

static bool fail_as_damaged(vl_error *error)
{
    return vl_fail(error, "it is damaged, or is not a zip");
}

static bool fail_as_crowded(vl_error *error)
{
    return vl_fail(error, "it has too many entries; the limit is %d", VL_MAX_ZIP_ENTRIES);
}

/// Finds the record that ends a zip. The directory lies just before it.
static bool find_directory(FILE *file, long *offset, size_t *size, vl_error *error)
{
    const long length = fseek(file, 0, SEEK_END) == 0 ? ftell(file) : 0;
    if (length > (long)VL_MAX_ZIP_MB << 20)
        return vl_fail(error, "it is too large, at %ld MB; the limit is %d MB", length >> 20,
                       VL_MAX_ZIP_MB);
    unsigned char tail[ZIP64_LOCATOR_SIZE + END_SIZE + LONGEST_COMMENT];
    const long kept = length < (long)sizeof tail ? length : (long)sizeof tail;
    if (kept < END_SIZE || !read_at(file, length - kept, tail, (size_t)kept))
        return fail_as_damaged(error);
    long end = kept - 4;
    while (end >= 0 && memcmp(tail + end, "PK\5\6", 4) != 0)
        end--;
    if (end < 0 || end > kept - END_SIZE) return fail_as_damaged(error);
    *size = little_endian(tail + end + 12, 4);
    if (little_endian(tail + end + 10, 2) > VL_MAX_ZIP_ENTRIES || *size > LARGEST_DIRECTORY)
        return fail_as_crowded(error);
    if (end >= ZIP64_LOCATOR_SIZE && memcmp(tail + end - ZIP64_LOCATOR_SIZE, "PK\6\7", 4) == 0)
        return vl_fail(error, "it is a Zip64 archive; expected a plain zip");
    *offset = length - kept + end - (long)*size;
    return true;
}

static bool check_name(const entry *e, vl_error *error)
{
    int depth = 0;
    for (size_t i = 0; i < e->name_size; i++)
        depth += e->name[i] == '/' || e->name[i] == '\\';
    if (depth > VL_MAX_ZIP_DEPTH)
        return vl_fail(error, "its folders are nested %d deep; the limit is %d", depth,
                       VL_MAX_ZIP_DEPTH);
    if (e->name_size > VL_MAX_ZIP_NAME)
        return vl_fail(error, "it has a name of %zu bytes; the limit is %d", e->name_size,
                       VL_MAX_ZIP_NAME);
    return true;
}

static bool parse_entries(directory *d, size_t size, vl_error *error)
{
    uint64_t unpacked = 0;
    for (size_t at = 0; at < size;) {
        unsigned char *raw = d->bytes + at;
        if (size - at < ENTRY_SIZE || memcmp(raw, "PK\1\2", 4) != 0) return fail_as_damaged(error);
        if (d->count == VL_MAX_ZIP_ENTRIES) return fail_as_crowded(error);
        const entry e = {
            .name = (char *)raw + ENTRY_SIZE,
            .name_size = little_endian(raw + 28, 2),
            .offset = little_endian(raw + 42, 4),
            .size = little_endian(raw + 24, 4),
            .checksum = little_endian(raw + 16, 4),
            .is_link = little_endian(raw + 40, 2) >> 12 == 0xA,
            .is_encrypted = raw[8] & 1,
        };
        at += ENTRY_SIZE + e.name_size + little_endian(raw + 30, 2) + little_endian(raw + 32, 2);
        if (at > size) return fail_as_damaged(error);
        if (!check_name(&e, error)) return false;
        unpacked += e.size;
        if (unpacked > (uint64_t)VL_MAX_ZIP_MB << 20)
            return vl_fail(error, "it is too large unpacked; the limit is %d MB", VL_MAX_ZIP_MB);
        d->entries[d->count++] = e;
    }
    return true;
}

/// No checksum covers a name, and a damaged one would pass for a file that is missing. But each is
/// written twice.
static bool check_names_agree(FILE *file, const directory *d, vl_error *error)
{
    char header[FILE_HEADER_SIZE + VL_MAX_ZIP_NAME];
    for (const entry *e = d->entries; e < d->entries + d->count; e++)
        if (!read_at(file, e->offset, header, FILE_HEADER_SIZE + e->name_size) ||
            memcmp(header + FILE_HEADER_SIZE, e->name, e->name_size) != 0)
            return fail_as_damaged(error);
    return true;
}

/// Some of Windows's tools write backslashes, which PhysFS turns round in the same way.
static void turn_backslashes(const directory *d)
{
    for (const entry *e = d->entries; e < d->entries + d->count; e++)
        for (size_t i = 0; i < e->name_size; i++)
            if (e->name[i] == '\\') e->name[i] = '/';
}

static bool read_directory(const char *zip, directory *d, vl_error *error)
{
    FILE *file = fopen(zip, "rbe");
    if (!file) return vl_fail(error, "%s", strerror(errno));
    long offset = 0;
    size_t size = 0;
    bool good = find_directory(file, &offset, &size, error);
    if (good) {
        d->bytes = allocate(size);
        d->entries = allocate(size / ENTRY_SIZE * sizeof *d->entries);
        good = read_at(file, offset, d->bytes, size) || fail_as_damaged(error);
        good = good && parse_entries(d, size, error) && check_names_agree(file, d, error);
    }
    fclose(file);
    if (good) turn_backslashes(d);
    return good;
}

/// Writes the whole name in the zip of `path`.
static bool name_in_zip(const directory *d, const char *path, char name[static VL_MAX_PATH],
                        vl_error *error)
{
    const size_t tail = strlen("mod.lua");
    const entry *manifest = NULL;
    int folders = 0;
    for (const entry *e = d->entries; e < d->entries + d->count; e++) {
        const char *slash = memchr(e->name, '/', e->name_size);
        const char *rest = slash ? slash + 1 : e->name;
        if (e->name + e->name_size != rest + tail || memcmp(rest, "mod.lua", tail) != 0) continue;
        manifest = e;
        folders = slash ? folders + 1 : 0;
        if (!slash) break;
    }
    if (!manifest) return vl_fail(error, "it has no mod.lua, at its root or in a folder there");
    if (folders > 1) return vl_fail(error, "it holds %d mods; expected one", folders);
    snprintf(name, VL_MAX_PATH, "%.*s%s", (int)(manifest->name_size - tail), manifest->name, path);
    return true;
}

static bool fail_in_physfs(vl_error *error)
{
    const char *reason = PHYSFS_getErrorByCode(PHYSFS_getLastErrorCode());
    return vl_fail(error, "it cannot be unpacked (%s)", reason ? reason : "damaged");
}

/// Otherwise PhysFS would try each format that it knows on a damaged zip.
static void keep_only_zips(void)
{
    const PHYSFS_ArchiveInfo **type = PHYSFS_supportedArchiveTypes();
    while (*type) {
        const bool gone =
            strcmp((*type)->extension, "ZIP") != 0 && PHYSFS_deregisterArchiver((*type)->extension);
        if (!gone) type++;
    }
}

static bool unpack(const char *zip, const char *name, char *data, size_t size, vl_error *error)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; // PhysFS has one state for a process.
    pthread_mutex_lock(&lock);
    bool good = PHYSFS_init(NULL);
    if (good) keep_only_zips();
    PHYSFS_File *file = good && PHYSFS_mount(zip, NULL, true) ? PHYSFS_openRead(name) : NULL;
    good = (file && PHYSFS_readBytes(file, data, size) == (int64_t)size) || fail_in_physfs(error);
    if (file) PHYSFS_close(file);
    PHYSFS_deinit();
    pthread_mutex_unlock(&lock);
    return good;
}

static bool read_entry(const char *zip, const char *name, const entry *e, char **data,
                       vl_error *error)
{
    if (e->is_link) return vl_fail(error, "the file is a symbolic link");
    if (e->is_encrypted) return vl_fail(error, "it is encrypted");
    *data = allocate(e->size);
    if (unpack(zip, name, *data, e->size, error) &&
        (crc32(0, (const Bytef *)*data, e->size) == e->checksum || fail_as_damaged(error)))
        return true;
    free(*data);
    *data = NULL;
    return false;
}

static const entry *find_entry(const directory *d, const char *name)
{
    const size_t size = strlen(name);
    for (const entry *e = d->entries; e < d->entries + d->count; e++)
        if (e->name_size == size && memcmp(e->name, name, size) == 0) return e;
    return NULL;
}

vl_read_status vl_zip_read(const char *zip, const char *path, char **data, size_t *size,
                           vl_error *error)
{
    directory d = {0};
    char name[VL_MAX_PATH];
    vl_read_status status = VL_READ_REFUSED;
    if (read_directory(zip, &d, error) && name_in_zip(&d, path, name, error)) {
        const entry *e = find_entry(&d, name);
        if (!e) {
            status = VL_READ_MISSING;
        } else if (read_entry(zip, name, e, data, error)) {
            status = VL_READ_OK;
            *size = e->size;
        }
    }
    free(d.bytes);
    free(d.entries);
    return status;
}
