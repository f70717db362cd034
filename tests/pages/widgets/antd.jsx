import { DatePicker, Form, Input, InputNumber, Radio, Select, Slider, Switch } from "antd";
import { createRoot } from "react-dom/client";
import { COUNTRIES, MANY, mount, report } from "./state.js";

const options = (labels) => labels.map((value) => ({ value }));
const fields = {
  Flag: <Select options={options(COUNTRIES)} />,
  Berth: <Select options={options(MANY)} />,
  Port: <Select showSearch options={options(MANY)} />,
  Calls: <Select mode="multiple" options={options(COUNTRIES)} />,
  Day: <DatePicker />,
  Crew: <InputNumber />,
  Speed: <Slider ariaLabelForHandle="Speed" />,
  Pilot: <Switch />,
  Quay: <Radio.Group options={["North", "South"]} />,
  Code: <Input.OTP length={4} />,
};
// A code is a secret, which no reply repeats.
const told = (name, value) => (name === "Code" ? value === "4071" : (value?.format?.("YYYY-MM-DD") ?? value));
const changed = (values) => Object.entries(values).forEach(([name, value]) => report(name, told(name, value)));

createRoot(mount()).render(
  <Form onValuesChange={changed}>
    {Object.entries(fields).map(([name, field]) => <Form.Item key={name} name={name} label={name}>{field}</Form.Item>)}
  </Form>,
);
