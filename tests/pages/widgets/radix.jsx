import { Checkbox, DropdownMenu, Select, Slider } from "radix-ui";
import { createRoot } from "react-dom/client";
import { COUNTRIES, mount, report } from "./state.js";

const popup = { background: "white", border: "1px solid", padding: 4 };
const box = { width: 24, height: 24, display: "block", background: "teal" };

createRoot(mount()).render(
  <>
    <Select.Root onValueChange={(value) => report("Flag", value)}>
      <Select.Trigger aria-label="Flag"><Select.Value placeholder="Choose" /></Select.Trigger>
      <Select.Portal>
        <Select.Content style={popup}>
          <Select.Viewport>
            {COUNTRIES.map((name) => <Select.Item key={name} value={name}><Select.ItemText>{name}</Select.ItemText></Select.Item>)}
          </Select.Viewport>
        </Select.Content>
      </Select.Portal>
    </Select.Root>
    <DropdownMenu.Root>
      <DropdownMenu.Trigger>Port</DropdownMenu.Trigger>
      <DropdownMenu.Portal>
        <DropdownMenu.Content style={popup}>
          {COUNTRIES.map((name) => <DropdownMenu.Item key={name} onSelect={() => report("Port", name)}>{name}</DropdownMenu.Item>)}
        </DropdownMenu.Content>
      </DropdownMenu.Portal>
    </DropdownMenu.Root>
    <Slider.Root step={5} style={{ position: "relative", display: "flex", height: 24 }} onValueChange={([value]) => report("Speed", value)}>
      <Slider.Track style={{ flexGrow: 1, background: "silver" }} />
      <Slider.Thumb aria-label="Speed" style={box} />
    </Slider.Root>
    <Checkbox.Root aria-label="Fuel" style={box} onCheckedChange={(value) => report("Fuel", value)} />
  </>,
);
