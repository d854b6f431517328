// The tables that are built into fitd.

export const SAMPLES = [
  { name: 'breast_cancer', target: 'benign', summary: 'Two classes. A good place to start.' },
  { name: 'iris', target: 'species', summary: 'Three species of flower.' },
  { name: 'wave', target: 'y', summary: 'A curve to fit by regression.' },
  { name: 'blobs', target: 'y', summary: 'Clusters in a plane, for decision boundaries.' },
  { name: 'forge', target: 'y', summary: 'Two classes in 26 rows.' },
];
