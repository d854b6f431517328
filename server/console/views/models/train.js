import { requestForm } from '../../forms/request.js';
import { get, send } from '../../lib/api.js';
import { jsonSchemaOf, loadOpenApi } from '../../lib/openapi.js';
import { go, setting } from '../../lib/route.js';
import { page } from '../../ui/layout.js';

/** With ?from=MODEL it starts from that model's settings. */
export async function trainingForm() {
  const from = setting('from');
  const earlier = from ? await send(get(['models', from])) : {};
  const schema = jsonSchemaOf((await loadOpenApi()).paths['/v1/models'].post.requestBody) ?? {};
  const form = await requestForm({
    schema,
    verb: 'Train',
    route: 'models',
    initial: { ...earlier, dataset: setting('dataset') ?? earlier.dataset },
    then: ({ result }) => go(['models', result.id]),
  });
  return page(
    {
      title: from ? `Train a new version of ${earlier.name}` : 'Train a model',
      summary: 'Only a dataset and a target are needed. A blank field takes its default.',
    },
    form,
  );
}
