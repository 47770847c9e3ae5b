import { KiB, MiB } from '../../core/base/bytes.ts';
import { DumpError, type Notice } from '../../core/base/errors.ts';
import { formatBytes } from '../../core/base/format.ts';
import { repairDump } from '../../node/archive-file.ts';
import { dumpPathOf } from '../../node/open.ts';
import { defineCommand } from '../command.ts';
import { DUMP_OPTIONS } from '../common-options.ts';
import { refuseStandardInput, reportDamage, withFile } from '../with-dump.ts';

const MAX_CHUNK = 64 * MiB;

export const command = defineCommand({
  arguments: ['FILE'],
  description:
    'Writes a new, sound file: unwrapped, and with data offsets, so that pg_restore -j or -t starts at once.\nThe dump itself is never changed.',
  options: {
    ...DUMP_OPTIONS,
    file: { short: 'f', value: 'OUT', help: 'The file to write (required)' },
    rechunk: { value: 'SIZE', help: 'Join chunks to this size, such as 128k or 1M, without recompressing' },
    salvage: { help: 'Keep what survives of a damaged dump, and report what is lost' },
    force: { help: 'Replace OUT if it exists' },
  },
  async run([path], options, console) {
    const { file, force, salvage, rechunk } = options;
    if (file === undefined || file === '-')
      throw new DumpError('usage', 'Name the file to write with -f OUT.');
    refuseStandardInput(path!, 'A repair reads the dump more than once.');
    const chunkSize = rechunk === undefined ? undefined : chunkSizeOf(rechunk);

    return withFile(path!, options, console, async (dump) => {
      // Losses were asked for, so they do not change the exit status.
      const notices: Notice[] = [];
      try {
        const report = await repairDump(
          dump,
          dumpPathOf(path!),
          file,
          { overwrite: force, salvage, chunkSize },
          { ...console.job, onNotice: (notice) => notices.push(notice) },
        );
        for (const change of report.changes) console.warn(change);
        for (const { message, kind } of notices) console.warn(kind === 'loss' ? `Lost: ${message}` : message);
        const checked = report.verified
          ? ''
          : ' The ends of its blocks were checked, but not its rows: "verify" does that.';
        console.warn(`Wrote ${file}, ${formatBytes(report.size)}.${checked}`);
        return 0;
      } catch (error) {
        const hint = error instanceof DumpError && error.details.hint;
        const advice = !options.salvage && 'Salvage saves what survives: --salvage.';
        reportDamage(error, console, ['Nothing was written.', hint, advice].filter(Boolean).join(' '));
        return 1;
      }
    });
  },
});

function chunkSizeOf(text: string): number {
  const [, digits, unit = ''] = /^(\d{1,9}) ?([km]?)(?:i?b)?$/i.exec(text) ?? [];
  const size = Number(digits) * ({ k: KiB, m: MiB }[unit.toLowerCase()] ?? 1);
  if (size >= 1 && size <= MAX_CHUNK) return size;
  throw new DumpError(
    'usage',
    `--rechunk takes a size of up to ${formatBytes(MAX_CHUNK)}, such as 128k or 1M, not "${text}".`,
  );
}
