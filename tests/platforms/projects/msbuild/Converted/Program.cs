using System.Runtime.InteropServices;

System.Console.WriteLine("milestone " + Milestone());

[DllImport("libSkiaSharp", EntryPoint = "sk_version_get_milestone")]
static extern int Milestone();
