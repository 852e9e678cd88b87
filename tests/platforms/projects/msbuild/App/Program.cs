System.Console.WriteLine("value " + Chain.Top.Value);
