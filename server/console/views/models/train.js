import { requestForm } from '../../forms/request.js';
import { get, send } from '../../lib/api.js';
import { inputsOf } from '../../lib/openapi.js';
import { go, setting } from '../../lib/route.js';
import { earlierRequest } from '../../ui/job.js';
import { page } from '../../ui/layout.js';

/** With ?from=MODEL it starts from that model's settings, and with ?job=ID from that job's. */
export async function trainingForm() {
  const from = setting('from');
  const earlier = from ? await send(get(['models', from])) : await earlierRequest();
  const schema = (await inputsOf('/v1/models')).body;
  const settings = Object.fromEntries(
    Object.keys(schema.properties ?? {}).map((key) => [key, earlier[key] ?? undefined]),
  );
  const test_dataset = setting('test_dataset');
  const form = await requestForm({
    schema,
    verb: 'Train',
    route: 'models',
    initial: {
      ...settings,
      // A model holds both its threshold and the rule, if any, which a new fit must solve again.
      ...(from && { threshold: earlier.threshold?.rule ?? earlier.threshold?.value }),
      dataset: setting('dataset') ?? earlier.dataset,
      ...(test_dataset && { split: { test_dataset } }),
    },
    // The job's page has the verdict of "if_better".
    then: ({ id, result }) => go(result.promotion ? ['jobs', id] : ['models', result.id]),
  });
  return page(
    {
      title: from ? `Train a new version of ${earlier.name}` : 'Train a model',
      summary: 'Only a dataset and a target are needed. A blank field takes its default.',
    },
    form,
  );
}
