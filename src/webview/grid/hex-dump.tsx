import type { JSX } from 'preact';
import '../../../media/styles/hex-dump.css';
import { hexByte } from '../../protocol/image-type.ts';

/** Bytes, which travel as base64, beside their offsets and their ASCII. */
export function HexDump(props: { base64: string; offset?: number; perLine?: number }): JSX.Element {
  const { offset = 0, perLine = 16 } = props;
  const bytes = atob(props.base64);
  const lines = [];
  for (let at = 0; at < bytes.length; at += perLine) lines.push({ at, text: bytes.slice(at, at + perLine) });
  return (
    <div class="hex-dump">
      <pre>{lines.map(({ at }) => (offset + at).toString(16).padStart(8, '0')).join('\n')}</pre>
      <pre>
        {lines.map(({ text }) => [...text].map((byte) => hexByte(byte.charCodeAt(0))).join(' ')).join('\n')}
      </pre>
      <pre>{lines.map(({ text }) => text.replace(/[^ -~]/g, '·')).join('\n')}</pre>
    </div>
  );
}
