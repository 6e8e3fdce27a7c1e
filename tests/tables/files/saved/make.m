subject = {'Zoë'; 'Zoë'; 'Zoë'; 'Zoë'; '007'; '007'; '007'};
stimulus = logical([1 1 0 0 1 0 0]);
response = [1 0 0 NaN 1 1 0]';
rating = [4 2 1 NaN 3 3 1];
level = [60.5 58 NaN 49.25 61 55 50];
version = 2;
save('-v7', 'vectors.mat', 'subject', 'stimulus', 'response', 'rating', 'level', 'version');
trials = struct('subject', subject', 'stimulus', num2cell(stimulus), ...
  'response', num2cell(response'), 'rating', num2cell(rating), 'level', num2cell(level));
trials(4).response = [];
settings.keys = [70 74];
settings.screen = [0 0 800 600];
save('-v7', 'structs.mat', 'trials', 'settings');
response = response(1:6);
save('-v6', 'unequal.mat', 'stimulus', 'response');
