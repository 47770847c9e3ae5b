import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { plural } from '../../core/base/format.ts';
import type { LargeObjectListing, LargeObjectPreview } from '../../protocol/large-objects.ts';
import { useCall } from '../app/calls.ts';
import { host } from '../app/host.ts';
import { ErrorBanner } from '../components/banner.tsx';
import { Button } from '../components/button.tsx';
import { JobProgress } from '../components/progress-bar.tsx';
import { blockRuns, Runs } from '../grid/cell-text.tsx';
import { HexDump } from '../grid/hex-dump.tsx';

type Form = 'Image' | 'Text' | 'Hex';

const NOT_IMAGES: Record<string, string> = { text: 'txt', binary: 'bin', empty: 'bin' };
/** 48 KiB, as base64. A whole image can be far longer. */
const MAX_HEX = 65_536;

function formsOf({ content, whole }: LargeObjectPreview): Form[] {
  if (content === 'text') return ['Text', 'Hex'];
  return whole && !NOT_IMAGES[content] ? ['Image', 'Hex'] : ['Hex', 'Text'];
}

/** One object. Give it a key, so that nothing of the last one stays. */
export function ObjectPreview({ index, oid }: LargeObjectListing): JSX.Element {
  const [preview, setPreview] = useState<LargeObjectPreview>();
  const [wanted, setWanted] = useState<Form>();
  const reading = useCall('largeObjects.preview', { index }, { onPart: setPreview, background: true });
  const forms = preview && preview.content !== 'empty' ? formsOf(preview) : [];
  const form = wanted ?? forms[0];
  const size = reading.value?.size;
  const save = (): void =>
    void host.call('deliver', {
      output: { name: 'largeObjects.bytes', params: { index } },
      to: 'file',
      title: `Save Large Object ${oid}`,
      fileName: `${oid}.${preview ? (NOT_IMAGES[preview.content] ?? preview.content) : 'bin'}`,
      canSalvage: true,
    });

  return (
    <section class="object-preview" aria-label={`Large object ${oid}`}>
      <div class="toolbar">
        <h2 class="section-title">
          OID {oid} {size !== undefined && <span class="muted">{plural(size, 'byte')}</span>}
        </h2>
        <JobProgress job={reading} task="Reading" />
        <span class="spacer" />
        {forms.map((choice) => (
          <Button kind="quiet" aria-pressed={choice === form} onClick={() => setWanted(choice)}>
            {choice}
          </Button>
        ))}
        <Button kind="quiet" icon="save" onClick={save}>
          Save…
        </Button>
      </div>
      {reading.error && <ErrorBanner error={reading.error} />}
      <div class="page" role="group" aria-label="Contents" tabIndex={0}>
        {preview && <Contents preview={preview} form={form} oid={oid} />}
      </div>
    </section>
  );
}

interface ContentsProps {
  preview: LargeObjectPreview;
  form?: Form;
  oid: number;
}

function Contents({ preview, form, oid }: ContentsProps): JSX.Element {
  const { base64, content, text, whole } = preview;
  if (!form) return <span class="muted">This object is empty.</span>;
  if (form === 'Image')
    return <img src={`data:image/${content};base64,${base64}`} alt={`Large object ${oid}`} />;
  const cut = !whole || (form === 'Hex' && base64.length > MAX_HEX);
  return (
    <>
      {form === 'Hex' ? (
        <HexDump base64={base64.slice(0, MAX_HEX)} />
      ) : (
        <pre class="object-text">
          <Runs runs={blockRuns(text.replaceAll('\r\n', '\n'))} />
        </pre>
      )}
      {cut && <p class="muted">This is only the start. Save the object to see all of it.</p>}
    </>
  );
}
