import { KiB, MiB, toUtf8 } from '../../core/base/bytes.ts';
import { byteaBytes } from '../../core/sql/bytea.ts';
import { imageType } from '../../protocol/image-type.ts';
import type { Cell, Column, ValueForm, ValuePiece } from '../../protocol/rows.ts';
import { indentJson, isJsonDocument } from './indent-json.ts';

const MAX_IN_PAGE = 256;
const TEXT_PIECE = 64 * KiB;
const HEX_PIECE = 16 * KiB;
const MAX_IMAGE = 16 * MiB;
const MAX_JSON = 8 * MiB;

export function truncateCell(value: string | null): Cell {
  if (value === null || value.length <= MAX_IN_PAGE) return value;
  // A slice alone would keep the whole value in memory.
  return { start: structuredClone(value.slice(0, characterEdge(value, MAX_IN_PAGE))) };
}

/** What a `bytea` holds, from either of its output formats; undefined for any other value. */
export function bytesOf(value: string, column: Column | undefined): Buffer | undefined {
  const bytes = column?.kind === 'bytes' ? byteaBytes(value) : undefined;
  return bytes && Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
}

export function valuePiece(
  value: string,
  column: Column | undefined,
  wanted: ValueForm | undefined,
  piece: number,
): ValuePiece {
  const bytes = bytesOf(value, column);
  const image = bytes && imageType(bytes);
  const json = !bytes && value.length <= MAX_JSON && isJsonDocument(value);
  const possible = { image: image && bytes.length <= MAX_IMAGE, hex: bytes, json, text: true };
  const forms = (Object.keys(possible) as ValueForm[]).filter((form) => possible[form]);
  const form = wanted && forms.includes(wanted) ? wanted : forms[0]!;
  const whole = {
    forms,
    form,
    offset: 0,
    size: (bytes ?? toUtf8(value)).length,
    extension: image ?? (bytes ? 'bin' : json ? 'json' : 'txt'),
  };

  if (bytes && form === 'image') {
    return { ...whole, pieces: 1, content: `data:image/${image};base64,${bytes.toString('base64')}` };
  }
  if (bytes && form === 'hex') {
    const offset = piece * HEX_PIECE;
    const content = bytes.toString('base64', offset, offset + HEX_PIECE);
    return { ...whole, offset, pieces: Math.ceil(bytes.length / HEX_PIECE), content };
  }
  const text = form === 'json' ? indentJson(value) : value;
  const content = text.slice(
    characterEdge(text, piece * TEXT_PIECE),
    characterEdge(text, (piece + 1) * TEXT_PIECE),
  );
  return { ...whole, pieces: Math.ceil(text.length / TEXT_PIECE), content };
}

/** Steps back from between the halves of a surrogate pair. */
function characterEdge(text: string, at: number): number {
  return /[\udc00-\udfff]/.test(text.charAt(at)) ? at - 1 : at;
}
