module Chain.Top

open System.Runtime.InteropServices

[<DllImport("top", EntryPoint = "top_value")>]
extern int private topValue()

let Value () = topValue ()

let Fail () : unit = failwith "here"
