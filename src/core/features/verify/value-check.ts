import { KiB } from '../../base/bytes.ts';
import { printable } from '../../base/printable.ts';
import type { BaseType, Column } from '../../catalog/model.ts';
import { NULL_FIELD, rawSlices, rawToCell } from '../../rows/copy-text.ts';
import type { RawBatch } from '../../rows/row.ts';
import { ANY_FIELD, formOf, type ValueForm } from './value-forms.ts';

const SHOWN_CHARACTERS = 40;
/** A pattern for more columns, or a match over more bytes, can overflow the stack of the matcher. */
const MAX_PATTERN_COLUMNS = 200;
const MAX_MATCH = 256 * KiB;
const INVALID_BYTE = /(?<!\\)(?:\\\\)*\\x/;

export interface WrongValue {
  /** Counted from the start of the batch. */
  row: number;
  /** Completes "Row 7 of t …". */
  problem: string;
}

/** Finds values that their column cannot hold. One pattern passes the usual rows whole, which is what makes it fast. */
export class ValueCheck {
  private readonly forms: (ValueForm | undefined)[];
  /** Made when a row first needs them, which in most tables none does. */
  private readonly fieldPatterns: RegExp[] = [];
  private readonly usualRow: RegExp | undefined;

  constructor(
    private readonly columns: readonly Column[],
    types: readonly (BaseType | undefined)[],
    /** Whether a byte that is not text is damage. It is not in SQL_ASCII, or where Unicode lacks a character. */
    private readonly mustBeText: boolean,
  ) {
    this.forms = types.map((type) => type && formOf(type));
    // A field must match in one way only, or a row that fails is tried again for each choice in each column.
    const fields = this.forms.map((form) =>
      form ? String.raw`(?:\\N|(?!\\N)(?:${form.usual}))` : ANY_FIELD,
    );
    this.usualRow =
      fields.length <= MAX_PATTERN_COLUMNS ? new RegExp(`${fields.join('\\t')}\\n`, 'y') : undefined;
  }

  *wrongRows({ bytes, undecoded }: RawBatch): Generator<WrongValue> {
    const mayBeInvalid = undecoded && this.mustBeText;
    if (!mayBeInvalid && !this.forms.some(Boolean)) return;
    const usual = mayBeInvalid ? undefined : this.usualRow;
    let row = 0;
    for (const text of rawSlices(bytes)) {
      for (let at = 0; at < text.length; row++) {
        const end = text.indexOf('\n', at);
        if (usual) usual.lastIndex = at;
        const problem =
          end - at < MAX_MATCH && usual?.test(text)
            ? undefined
            : this.problemOf(text.slice(at, end), mayBeInvalid);
        if (problem) yield { row, problem };
        at = end + 1;
      }
    }
  }

  private problemOf(line: string, mayBeInvalid: boolean): string | undefined {
    const fields = line.split('\t');
    for (const [at, { name, type }] of this.columns.entries()) {
      const field = fields[at]!;
      if (mayBeInvalid && INVALID_BYTE.test(field)) return `has bytes in "${name}" that are not UTF-8`;
      const form = this.forms[at];
      if (!form || field === NULL_FIELD) continue;
      const pattern = (this.fieldPatterns[at] ??= new RegExp(`^(?:${form.usual})$`));
      if ((field.length < MAX_MATCH || !form.fits) && pattern.test(field)) continue;
      const value = rawToCell(field)!;
      if (form.fits?.(value)) continue;
      const shown =
        printable(value.slice(0, SHOWN_CHARACTERS)) + (value.length > SHOWN_CHARACTERS ? '…' : '');
      return `has "${shown}" in "${name}", which cannot be of type ${type}`;
    }
    return undefined;
  }
}
