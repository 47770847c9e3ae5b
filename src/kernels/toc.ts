// The entries of a table of contents. core/archive/toc-fields.ts has the same rules, and finds out why a run ends.

const INT: u32 = 5;
const MAX_STRING: u32 = 256 << 20;

enum Kind {
  Int,
  String,
  Required,
  StringList,
  Offset,
}

/** Where the last run of entries ended. */
let runEnd: usize = 0;

export function entriesEnd(): usize {
  return runEnd;
}

function startsEntry(at: usize): bool {
  if (load<u8>(at) | load<u8>(at + INT) | load<u8>(at + 2 * INT)) return false;
  const isDigit = u32(load<u8>(at + 3 * INT)) - 0x30 <= 9;
  return (
    load<i32>(at + 1) > 0 && load<u32>(at + INT + 1) <= 1 && load<u32>(at + 2 * INT + 1) - 1 < 10 && isDigit
  );
}

/** Gives the end of the field, or 0 if it is not whole and sound. */
function skipField(at: usize, end: usize, kind: Kind, offsetSize: u32): usize {
  while (at + INT <= end) {
    const sign = u32(load<u8>(at));
    if (kind == Kind.Offset) return sign - 1 < 3 ? at + 1 + offsetSize : 0;
    const magnitude = load<u32>(at + 1);
    if (sign) return sign == 1 && magnitude == 1 && kind != Kind.Required ? at + INT : 0;
    if (magnitude > MAX_STRING) return 0;
    at += kind == Kind.Int ? INT : INT + magnitude;
    if (kind != Kind.StringList) return at;
  }
  return 0;
}

/**
 * Writes a row of `slots` positions, counted from `start`, for each whole and sound entry that starts before
 * `lastStart`, and gives their number. `fields` holds pairs of slot and kind.
 */
export function locateEntries(
  start: usize,
  lastStart: usize,
  end: usize,
  fields: usize,
  fieldsEnd: usize,
  offsetSize: u32,
  rows: usize,
  slots: u32,
): u32 {
  let count: u32 = 0;
  for (runEnd = start; runEnd <= lastStart && inline.always(startsEntry(runEnd)); count++) {
    const row = rows + count * slots * 4;
    for (let slot: u32 = 0; slot < slots; slot++) store<u32>(row + slot * 4, 0);
    let at = runEnd + 2 * INT;
    for (let field = fields; field < fieldsEnd; field += 8) {
      store<u32>(row + load<u32>(field) * 4, u32(at - start));
      at = inline.always(skipField(at, end, load<i32>(field, 4), offsetSize));
      if (at == 0 || at > end) return count;
    }
    runEnd = at;
  }
  return count;
}

function writeNumber(out: usize, value: u32): usize {
  let end = out + 1;
  for (let rest = value; rest >= 10; rest /= 10) end++;
  for (let at = end; at > out; value /= 10) store<u8>(--at, 0x30 + (value % 10));
  return end;
}

/** Ends with a space, as which a line break in the field is written too. */
function writeField(out: usize, field: usize): usize {
  const length: u32 = load<u8>(field) ? 0 : load<u32>(field + 1);
  for (let done: u32 = 0; done < length; done += 16) {
    const bytes = v128.load(field + INT + done);
    const breaks = v128.or(i8x16.eq(bytes, i8x16.splat(0x0a)), i8x16.eq(bytes, i8x16.splat(0x0d)));
    v128.store(out + done, v128.bitselect(i8x16.splat(0x20), bytes, breaks));
  }
  store<u8>(out + length, 0x20);
  return out + length + 1;
}

/**
 * Writes a line of a listing for each row number, and gives the end. `listed` names the slots of the fields to
 * list; that of `dashSlot` is a dash when it is null.
 */
export function listEntries(
  stored: usize,
  positions: usize,
  slots: u32,
  rows: usize,
  rowsEnd: usize,
  listed: usize,
  listedEnd: usize,
  dashSlot: u32,
  out: usize,
): usize {
  for (; rows < rowsEnd; rows += 4) {
    const row = positions + load<u32>(rows) * slots * 4;
    // The id and a flag stand before the first field.
    out = inline.always(writeNumber(out, load<u32>(stored + load<u32>(row) - 2 * INT + 1)));
    store<u16>(out, 0x203b); // "; "
    out += 2;
    for (let at = listed; at < listedEnd; at += 4) {
      const slot = load<u32>(at);
      const field = stored + load<u32>(row + slot * 4);
      if (slot == dashSlot && load<u8>(field)) store<u8>(out++, 0x2d);
      out = inline.always(writeField(out, field));
    }
    store<u8>(out - 1, 0x0a);
  }
  return out;
}
