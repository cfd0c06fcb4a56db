// What the server sends, as station/web/seeds.py, pictures.py, forms.py and events.py declare it.

type Point = [number, number];

interface Seed {
  id: number;
  plate: number;
  place: string;
  x: number;
  y: number;
  pick: number | null;
  decision: string | null;
  aside: number | null;
  is_find: boolean;
}

interface Specimen {
  picture: string;
  length: number;
  width: number;
  caption: string;
}

interface Tile {
  seed: Seed;
  reasons: string[];
  specimen: Specimen;
}

interface Tiles {
  tiles: Tile[];
  typical: Specimen[];
  ticket: string;
  previous: number | null;
  next: number | null;
  later: number;
}

interface Photo {
  address: string;
  width: number;
  height: number;
}

interface CloseUp {
  tile: Tile;
  size: string;
  typical: Specimen[];
  weedy: Specimen[];
  outline: Point[];
  photo: Photo;
}

interface Outlined {
  seed: Seed;
  outline: Point[];
}

interface PlacedObject {
  id: number;
  x: number;
  y: number;
  crop: [number, number, number, number];
}

interface Scenery {
  name: string;
  outline: Point[];
}

interface Plate {
  photo: Photo;
  square: number | null;
  reduced: boolean;
  suspects: Outlined[];
  objects: PlacedObject[];
  scenery: Scenery[];
}

interface Step {
  said: string;
  seeds: Seed[];
  form: string | null;
}

interface Stored {
  lot: string;
  plate: number;
  waiting: number;
  said: string;
  good: boolean;
}

interface Submitted {
  to: string | null;
  form: string | null;
}

interface News {
  person: string;
  change: string;
}
